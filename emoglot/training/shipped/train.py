"""The shipped pipelines, from the corpora to one folder: the teacher first, then its students."""

from pathlib import Path

import torch
from msgspec.structs import replace

from emoglot.classifier import EmotionClassifier
from emoglot.datasets import made, public
from emoglot.datasets.examples import CODEBOOK, Example
from emoglot.datasets.held_out import held_out
from emoglot.datasets.overlap import save_seen
from emoglot.errors import InputError
from emoglot.pipeline.definition import Pipeline
from emoglot.posts import Post
from emoglot.resolve import resolve_pipeline
from emoglot.training.output import CARD_FILE, building
from emoglot.training.recipes import DefaultSettings
from emoglot.training.shipped.assembly import SIDE_HEADS, write_shipped
from emoglot.training.shipped.bags import fit_bags
from emoglot.training.shipped.learning import learn
from emoglot.training.shipped.mixture import draw_batches, in_order, read_corpora
from emoglot.training.shipped.plans import PLANS, TAUGHT_POSTS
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
    teacher = resolve_pipeline(settings.teacher) if settings.teacher else None
    if teacher and teacher.definition.side_heads != SIDE_HEADS:
        raise InputError(
            f"{settings.teacher} gives no sentiment and hope, so it cannot teach them."
        )
    if teacher and settings.teacher_only:
        raise InputError("Give --teacher or --teacher-only, not both.")
    names = [] if teacher else ["accurate"]
    if not settings.teacher_only:
        names += ["default", "fast"] if settings.variants else ["default"]
    identity = [settings, PLANS, corpora, teacher and teacher.definition]

    with building(target, identity) as (work, folder):
        bags, seen = None, corpora["brighter"] + corpora["plain"]  # which the bags read whole
        for name in names:
            if teacher and "taught" not in corpora:
                corpora["taught"] = _taught(data, teacher, settings, work / "taught.pt", device)
            model = settings.accurate_encoder if name == "accurate" else settings.encoder
            plan = PLANS[name].scaled(settings.length)
            encoder = TrainableEncoder(
                model, plan.pooling, settings.max_tokens, "posts", device, f"{name}-encoder"
            )
            batches = list(draw_batches(corpora, plan, encoder, settings.seed))
            seen += [example for batch in batches for _, example in batch]
            head = learn(encoder, plan, batches, work / f"{name}.pt", settings.seed)
            bags = bags or fit_bags(corpora, encoder.tokenizer)
            pipeline = write_shipped(folder, name, encoder, head.as_layers(), bags, dev)
            teacher = teacher or pipeline

        seen += [example for example in dev if example.targets.keys() <= {"brighter", CODEBOOK}]
        save_seen(folder, [example.text for example in seen])
        (folder / CARD_FILE).write_text(_CARD, encoding="utf-8")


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
