"""The shipped pipelines, from the corpora to one folder: the teacher first, then its students."""

from pathlib import Path

import torch
from msgspec.structs import replace

from emoglot.classifier import EmotionClassifier
from emoglot.classify.bag import Bag
from emoglot.datasets import made, public
from emoglot.datasets.examples import CODEBOOK, Example
from emoglot.datasets.held_out import held_out
from emoglot.datasets.overlap import save_seen
from emoglot.errors import InputError
from emoglot.hub.download import pin
from emoglot.pipeline.definition import Pipeline, hash_files
from emoglot.pipeline.folder import read_pipeline
from emoglot.pipeline.presets import SHIPPED
from emoglot.posts import Post
from emoglot.resolve import resolve_pipeline
from emoglot.training.output import CARD_FILE, building
from emoglot.training.recipes import DefaultSettings
from emoglot.training.shipped.assembly import SIDE_HEADS, write_shipped
from emoglot.training.shipped.bags import fit_bags
from emoglot.training.shipped.learning import learn
from emoglot.training.shipped.mixture import as_streams, draw_batches, in_order, read_corpora
from emoglot.training.shipped.plans import STUDENTS, TAUGHT_POSTS, TEACHER, Plan
from emoglot.training.trainable import TrainableEncoder
from emoglot.training.trainer import once

_CARD = """# emoglot's own pipelines

Made by `emoglot train default`. Their scores, limits and training data are in emoglot's
docs/model-card.md. Much of that data is for non-commercial research only, and its terms apply to
these weights.
"""


def train_default(
    data: Path, target: Path, settings: DefaultSettings, device: str = "auto"
) -> None:
    """Write `default` at `target`, with `fast.json` and `accurate.json` beside its definition."""
    corpora = read_corpora(data, settings.without, settings.seed)
    dev = [e for e in _dev_posts(data) if e.language not in settings.without]
    written = [e for e in made.written("train") if e.language not in settings.without]
    teacher = resolve_pipeline(settings.teacher) if settings.teacher else None
    if teacher and teacher.definition.side_heads != SIDE_HEADS:
        raise InputError(
            f"{settings.teacher} gives no sentiment and hope, so it cannot teach them."
        )
    if teacher and settings.teacher_only:
        raise InputError("Give --teacher or --teacher-only, not both.")
    students = () if settings.teacher_only else STUDENTS[: 2 if settings.variants else 1]
    starts = {plan.name: _start(settings, plan) for plan in students if settings.start}
    given = [pipeline.definition for pipeline in [teacher, *starts.values()] if pipeline]
    identity = [settings, TEACHER, STUDENTS, corpora, given]

    with building(target, identity) as (work, folder):
        seen = corpora["brighter"] + corpora["plain"]  # which the bags read whole
        bags: dict[str, Bag] = {}

        def follow(plan: Plan, model: str, role: str) -> Pipeline:
            """Give an encoder its lessons, and write it as a pipeline."""
            start = starts.get(plan.name)
            adapter = start.paths.get(start.definition.encoder.adapter or "") if start else None
            encoder = TrainableEncoder(
                model, "mean", settings.max_tokens, "posts", device, f"{role}-encoder", adapter
            )
            torch.manual_seed(settings.seed)
            encoder.keep_lowest(plan.blocks)
            encoder.adapt(min(plan.frozen, len(encoder.blocks()) - 1), plan.rank)
            streams = as_streams(corpora, settings.seed)
            lessons = [
                (lesson, list(draw_batches(streams, plan, lesson, encoder, settings.seed)))
                for lesson in (whole.scaled(settings.length) for whole in plan.lessons)
            ]
            seen.extend(e for _, batches in lessons for batch in batches for _, e in batch)
            layers = learn(encoder, lessons, work / plan.name, settings.seed)
            bags.update(bags or fit_bags(corpora, encoder.tokenizer))
            return write_shipped(folder, plan, encoder, layers, bags, dev, written)

        teacher = teacher or follow(TEACHER, settings.accurate_encoder, "teacher")
        if students:
            corpora["taught"] = _taught(data, teacher, settings, work / "taught.pt", device)
        for plan in students:
            follow(plan, settings.encoder, "students")

        seen += [example for example in dev if example.targets.keys() <= {"brighter", CODEBOOK}]
        save_seen(folder, [example.text for example in seen], *starts.values())
        (folder / CARD_FILE).write_text(_CARD, encoding="utf-8")


def _start(settings: DefaultSettings, plan: Plan) -> Pipeline:
    """Return the earlier student that a new one goes on from."""
    earlier = read_pipeline(Path(settings.start or ""), SHIPPED[plan.name])
    model, files = pin(settings.encoder, "students-encoder")
    own = earlier.definition
    if own.encoder.model.identity(own.files) != model.identity(hash_files(files)):
        raise InputError(
            f"The {plan.name} in {settings.start} was made from {own.encoder.model}. "
            "Name that with --encoder."
        )
    return earlier


def _dev_posts(data: Path) -> list[Example]:
    real = [example for own in held_out(data, "choose").values() for example in own]
    return [*public.brighter(data, "dev"), *made.written("dev"), *real]


def _taught(
    data: Path, teacher: Pipeline, settings: DefaultSettings, saved: Path, device: str
) -> list[Example]:
    """Return unlabelled posts, with the teacher's scores as their targets."""
    posts = [
        p for p in public.real_posts(data, labelled=False) if p.language not in settings.without
    ]
    posts = in_order("unlabelled", posts, settings.seed)[: round(TAUGHT_POSTS * settings.length)]
    outputs = [*teacher.definition.labels, *(n for head in SIDE_HEADS for n in head.labels)]

    def score() -> torch.Tensor:
        rows = EmotionClassifier(teacher, device=device).label(Post("", p.text) for p in posts)
        return torch.tensor([row.scores or [torch.nan] * len(outputs) for row in rows])

    return [
        replace(post, targets={CODEBOOK: dict(zip(outputs, scores, strict=True))})
        for post, scores in zip(posts, once(saved, score).tolist(), strict=True)
    ]
