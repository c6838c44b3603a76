"""A methods paragraph to cite: the model, the posts, the sample and the statistics."""

from typing import Any

import polars as pl

from emoglot.corpus.summary import counted
from emoglot.facts import ANY_LANGUAGE
from emoglot.pipeline.definition import LEARNED_HEAD
from emoglot.statistics.agreement import agreement
from emoglot.statistics.checking import MIN_CHECKED, Checked
from emoglot.statistics.conditions import Condition
from emoglot.statistics.selection import Selected, describe_left_out
from emoglot.statistics.tickets import Design

SHARES = (
    "Shares have 95% Wilson intervals, at an effective sample size that allows for posts that "
    "share a text or an author."
)
DIFFERENCES = (
    "Differences have 95% intervals and two-sided p-values from score tests, at "
    "effective sample sizes that allow for posts that share a text or an author. P-values were "
    "adjusted for {tests} by Holm's method, and simultaneous intervals by Bonferroni's."
)
REGRESSION = (
    "Logistic regressions were fitted with Firth's penalty, with sandwich standard errors that "
    "allow for posts that share a text or an author. P-values were adjusted for {tests} by Holm's "
    "method."
)
SOME_UNCORRECTED = (
    "Results marked as the model's were not corrected: their label was not coded, or a group had "
    f"fewer than {MIN_CHECKED} checked posts, or posts that the sample was not drawn from."
)
BOTH_SHOWN = "Results marked as the model's are uncorrected, and are shown beside corrected ones."
_LISTED_THRESHOLDS = 3


def paragraph(selected: Selected, checked: Checked | None, analysis: str, caveat: str = "") -> str:
    """`checked` is None if it corrected nothing. `caveat` says what it left uncorrected."""
    provenance = selected.table.provenance
    sentences = [*_pipeline(provenance), *_decisions(selected), *_posts(selected), analysis]
    if checked is None:
        sentences.append("The results are the model's, and were not corrected for its errors.")
    else:
        sentences += [*_checking(checked), caveat]
    return " ".join(filter(None, sentences))


def _model(reference: dict[str, Any]) -> str:
    if revision := reference.get("revision"):
        return f"{reference['name']} (revision {revision[:12]})"
    return "a local model"


def _pipeline(provenance: dict[str, Any]) -> list[str]:
    if not (pipeline := provenance.get("pipeline")):
        return ["The export's provenance is missing, so its models and thresholds are not known."]
    version = provenance.get("job", {}).get("emoglot") or provenance.get("emoglot_version", "")
    routes = [pipeline, *pipeline["routes"].values()]
    encoders = " and ".join(dict.fromkeys(_model(route["encoder"]["model"]) for route in routes))
    files = [pipeline["encoder"]["adapter"], pipeline["head"].get("file")]
    hashes = ", ".join(f"{name} {pipeline['files'][name][:12]}" for name in files if name)
    sentences = [
        f"Emotions were predicted with emoglot {version} and its pipeline “{pipeline['name']}”, "
        f"built on {encoders}{f', with trained weights (SHA-256: {hashes})' if hashes else ''}."
    ]
    if adaptation := pipeline.get("adaptation"):
        sentences.append(_adaptation(adaptation))
    if translator := pipeline["translator"]:
        which = (
            "Posts in languages unknown to the classifier"
            if translator["only_unknown"]
            else "Posts"
        )
        sentences.append(
            f"{which} were translated into “{translator['target']}” with {_model(translator)}."
        )
    if language := provenance.get("job", {}).get("language"):
        sentences.append(f"All posts were taken to be in “{language}”.")
    return sentences


def _adaptation(adaptation: dict[str, Any]) -> str:
    by = "a language model" if adaptation["model_labelled"] else "people"
    labels = ", ".join(adaptation["thresholds"]) or "no label"
    return (
        f"It was adapted from “{adaptation['base']}” with {adaptation['posts']:,} posts labelled "
        f"by {by}: penalised logistic regressions on that pipeline's scores and embeddings decide "
        f"{labels}, where they improved leave-one-out F1."
    )


def _decisions(selected: Selected) -> list[str]:
    provenance, sentences = selected.table.provenance, []
    if (thresholds := provenance.get("thresholds")) and len(selected):
        target = (provenance.get("pipeline", {}).get("translator") or {}).get("target")
        # A translated post is decided in the language that it was translated into.
        read_in = pl.when("translated").then(pl.lit(target, pl.String)).otherwise("language")
        languages = selected.table.scored.select(read_in).to_series().gather(selected.indices)
        counts = languages.alias("code").value_counts().sort("count", "code", descending=True)
        sentences.append(_thresholds(thresholds, counts["code"].to_list()))
    sentences.append("A post with no emotion is neutral.")
    side_thresholds = provenance.get("side_thresholds", {})
    for head in selected.table.side_heads:
        rule = f"as the highest-scoring of {', '.join(head.labels)}"
        if head.activation != "softmax":
            own = {
                label: side_thresholds[label] for label in head.labels if label in side_thresholds
            }
            rule = f"by a threshold on its score{f' ({_listed(own)})' if own else ''}"
        name = "Each added label" if head.name == LEARNED_HEAD else head.name.capitalize()
        sentences.append(f"{name} was predicted apart from the emotions, {rule}.")
    return sentences


def _listed(thresholds: dict[str, float]) -> str:
    return ", ".join(f"{label} {value:.3g}" for label, value in thresholds.items())


def _thresholds(thresholds: dict[str, dict[str, float] | None], languages: list[str | None]) -> str:
    """Give only those that were applied to these posts, the most used first."""
    applied: dict[str, list[str]] = {}
    for language in languages:
        if (own := thresholds.get(language or "", thresholds[ANY_LANGUAGE])) is None:
            return "Each post was given the label with the highest score."
        applied.setdefault(_listed(own), []).append(language or "no known language")
    rule = "A post has an emotion if its score reaches that emotion's threshold"
    if len(applied) == 1:
        return f"{rule} ({next(iter(applied))})."
    parts = [
        f"in {', '.join(codes[:5])}{f' and {len(codes) - 5} more' if codes[5:] else ''}: {own}"
        for own, codes in applied.items()
    ]
    if len(parts) > _LISTED_THRESHOLDS + 1:
        parts[_LISTED_THRESHOLDS:] = ["the other languages' are in the provenance"]
    return f"{rule} ({'; '.join(parts)})."


def _posts(selected: Selected) -> list[str]:
    table, selection, sentences = selected.table, selected.selection, []
    if table.provenance.get("edited"):
        sentences.append(
            f"The results were edited after export, from {table.provenance['rows']:,} posts to "
            f"{len(table.frame):,}."
        )
    left = table.frame["status"].value_counts(sort=True).iter_rows()
    excluded = ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in left if why != "ok")
    sentences.append(
        f"Of {len(table.frame):,} posts, {len(table.scored):,} were scored"
        f"{f' and the rest excluded ({excluded})' if excluded else ''}."
    )
    if selected.conditions:
        sentences.append(f"The analysis keeps to posts where {conditions(selected)}.")
    if selected.left_out:
        sentences.append(
            f"Of the scored posts, {describe_left_out(selected)}, which leaves {len(selected):,}."
        )
    unit = {"posts": "post", "texts": "distinct text", "authors": "author"}[selection.count]
    weighted = f", weighted by {selection.weight}" if selection.weight else ""
    split = ", by the mean of their posts" if unit == "author" else ""
    sentences.append(f"Each {unit} counts once in its group{split}{weighted}.")
    if selection.timezone != "UTC" or any(t.form for terms in selected.groupings for t in terms):
        sentences.append(f"Dates are in the time zone {selection.timezone}.")
    return sentences


def conditions(selected: Selected) -> str:
    def shown(condition: Condition) -> Condition:
        if not (hide := selected.pseudonymiser):
            return condition
        values = (v and (hide.cell(condition.column, v) or "withheld") for v in condition.choices)
        return condition._replace(value="|".join(values))

    return ", and ".join(shown(condition).describe() for condition in selected.conditions)


def _design(design: Design) -> str:
    selection, parts = design.selection, []
    if selection.where or not selection.retweets:
        parts.append("from a subset of the posts")
    if selection.by:
        parts.append(f"stratified by {' and '.join(selection.by)}")
    if design.rates:
        parts.append("with larger chances for posts that may hold a rare emotion")
    if selection.weight or selection.count != "posts":
        parts.append("with larger chances for posts that count more")
    return ", ".join([*parts, f"seed {design.seed}"])


def _checking(checked: Checked) -> list[str]:
    designs = "; ".join(map(_design, checked.designs))
    sentences = [
        f"{len(checked.indices):,} posts, drawn at random in "
        f"{counted(len(checked.designs), 'sample')} ({designs}), were labelled without sight of "
        "the predictions."
    ]
    if checked.cross_fitted:
        sentences.append(
            f"{checked.cross_fitted:,} of them had also adapted the pipeline, so they were "
            "cross-fitted: each was scored by a fit that left it out."
        )
    found = [agreement(label, check) for label, check in checked.labels.items()]
    if alphas := [(own.label, own) for own in found if own.coders_alpha is not None]:
        listed = ", ".join(
            f"{label} {own.coders_alpha:.2f} ({own.model_alpha or 0:.2f})" for label, own in alphas
        )
        sentences.append(
            f"On the {max(own.shared for own in found):,} posts that several coders labelled, "
            f"Krippendorff's alpha among them (and between the model and a coder) was: {listed}."
        )
    if any(own.shared for own in found):
        sentences.append("Disagreements went to the majority, and a tie counted as a half.")
    sentences.append(
        "Estimates were corrected by prediction-powered inference (Angelopoulos et al., 2023), "
        "with a fitted factor on the model's scores and each labelled post weighted by the inverse "
        "of its chance. Their intervals also allow for the model's errors."
    )
    return sentences
