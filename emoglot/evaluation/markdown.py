"""A report as text for people."""

from collections.abc import Iterable, Sequence

from emoglot.evaluation.metrics import percent
from emoglot.evaluation.scores import MIN_GROUP_POSTS, Estimate, Evaluation


def render(report: Evaluation) -> str:
    """Return Markdown that also reads well in a terminal."""
    groups = [("all posts", report.overall)]
    if report.unseen:
        groups.append(("not seen in training", report.unseen))
    large = [(name, own) for name, own in report.groups.items() if name not in report.small_groups]
    groups += large
    if len(large) > 1:
        groups.append((f"mean of these {len(large)}", report.mean_of_groups))
    labels = list(report.overall.f1)
    sections = [
        f"F1 of the pipeline {report.pipeline}, with 95% intervals",
        table(
            ["", "posts", "macro", *labels],
            [[n, g.posts, _interval(g.macro_f1), *map(_value, g.f1.values())] for n, g in groups],
        ),
    ]
    if graded := [(name, group) for name, group in groups if group.mean_pearson]:
        rows = [[n, _interval(g.mean_pearson), *map(_value, g.pearson.values())] for n, g in graded]
        sections += ["Intensity, as Pearson's r × 100", table(["", "mean", *labels], rows)]

    seen = report.seen_in_training
    notes = [
        "The pipeline keeps no record of its training texts, so some of these may be among them."
        if seen is None
        else f"{seen:,} of these {report.overall.posts:,} posts also occur in its training data."
    ]
    if report.cross_fitted:
        notes.append(
            f"{report.cross_fitted:,} posts adapted it, so each was scored by a fit without it."
        )
    if report.small_groups and len(report.groups) > 1:
        small = ", ".join(f"{_escaped(n)} ({report.groups[n].posts})" for n in report.small_groups)
        notes.append(
            f"Under {MIN_GROUP_POSTS} posts, too few to score alone, and so only among all posts: "
            f"{small}."
        )
    if unscored := {status: n for status, n in report.statuses.items() if status != "ok"}:
        notes.append(f"Not scored, and counted as having no emotion: {counted(unscored)}.")
    if report.left_out:
        notes.append(f"Left out: {counted(report.left_out)}.")
    return "\n\n".join([*sections, "\n".join(notes)])


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [[_escaped(str(cell)) for cell in line] for line in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        f"| {' | '.join(map(str.ljust, line, widths, strict=False))} |" for line in lines
    )


def counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())


def _escaped(cell: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in cell)
    return printable.replace("|", "\\|").replace("<", "\\<")


def _value(estimate: Estimate | None) -> str:
    return percent(estimate and estimate.value)


def _interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    return f"{percent(estimate.value)} ({percent(estimate.low)} to {percent(estimate.high)})"
