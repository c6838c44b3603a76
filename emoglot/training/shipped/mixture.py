"""The training corpora, and the batches that a plan draws from them."""

import itertools
import random
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from emoglot.datasets import altered, made, public
from emoglot.datasets.examples import CODEBOOK, FEELINGS, Example
from emoglot.datasets.romanised import romanised
from emoglot.embed.tokenizer import Ids
from emoglot.training.shipped.plans import Lesson, Plan
from emoglot.training.trainable import TrainableEncoder

type ExampleBatch = list[tuple[Ids, Example]]

# A corpus is drawn in a random order that favours the posts that teach most for their cost:
# those with a rare feeling, those with labels from two sources, and short ones.
_FEELING_WEIGHTS = dict(zip(FEELINGS, (1.5, 2.5, 5, 1.5, 2.5, 4, 3), strict=True))
_SHORT_BYTES = 160
# BRIGHTER's languages: first those that most posts are in, then those that the encoders were not
# pretrained on, which the n-gram models read.
_LANGUAGE_WEIGHTS = {"en": 8, "es": 8, "de": 6, "pt": 1.5, "zh": 1.5}
_LANGUAGE_WEIGHTS |= dict.fromkeys(("ig", "rw", "ti", "tt", "vmw", "yo"), 0.2)
_EVENLY_DRAWN = "made", "named", "joined"
_PLAIN_REPEATS, _STEPS_A_DRAW = 3, 50


def read_corpora(
    data: Path, without: Collection[str] = (), seed: int = 0
) -> dict[str, list[Example]]:
    """Return the labelled training posts by corpus. No dev, test or held-out post is among them."""

    def spoken(examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if example.language not in without]

    corpora = {
        "senwave": list(public.senwave(data)),
        "kote": list(public.kote(data)),
        "umsab": list(public.umsab(data, "train")),
    }
    news, written = spoken(public.news(data, "train")), spoken(made.written("train"))
    # Some of the real posts come from those corpora, and so have people's labels as well.
    human = {e.text.strip(): e.targets for examples in corpora.values() for e in examples}
    corpora |= {
        "real-posts": [
            replace(post, targets={**human.get(post.text.strip(), {}), **post.targets})
            for post in public.real_posts(data, labelled=True)
        ],
        "brighter": list(public.brighter(data, "train")),
        "goemotions": list(public.goemotions(data)),
        "banemo": list(public.banemo(data)),
        "plain": news + [e for e in written if made.is_plain(e) and "{" not in e.text],
        "made": made.make(written, news, random.Random(seed)),
    }
    corpora = {name: spoken(own) for name, own in corpora.items()}
    native = corpora["real-posts"] + corpora["brighter"]
    corpora["romanised"] = romanised(native, random.Random(seed))
    corpora["named"] = altered.naming_someone(corpora["real-posts"], random.Random(seed))
    corpora["joined"] = altered.among_plain_ones(
        corpora["real-posts"] + corpora["plain"] * _PLAIN_REPEATS, random.Random(seed)
    )
    # What ships is partly BRIGHTER's layer, so these posts teach that too, with no offset.
    for name in _EVENLY_DRAWN:
        corpora[name] = [
            Example(e.text, "", {**e.targets, "brighter": e.targets[CODEBOOK]})
            for e in corpora[name]
        ]
    return corpora


def as_streams(corpora: Mapping[str, Sequence[Example]], seed: int) -> dict[str, Iterator[Example]]:
    """No post comes twice before its whole corpus has come once."""
    return {
        name: itertools.cycle(in_order(name, own, seed)) for name, own in corpora.items() if own
    }


def draw_batches(
    streams: Mapping[str, Iterator[Example]],
    plan: Plan,
    lesson: Lesson,
    encoder: TrainableEncoder,
    seed: int,
) -> Iterator[ExampleBatch]:
    """Yield a batch for each step of a lesson."""
    rng, max_tokens = random.Random(seed), min(plan.max_tokens, encoder.spec.max_tokens)
    for phase in lesson.hold, lesson.decay:
        names = [name for name in phase.shares if name in streams]
        for steps in itertools.batched(range(phase.steps), _STEPS_A_DRAW, strict=False):
            shares = [phase.shares[name] for name in names]
            drawn = rng.choices(names, shares, k=len(steps) * plan.batch_size)
            examples = [next(streams[name]) for name in drawn]
            rows = encoder.tokenise([example.text for example in examples], max_tokens)
            # Posts of like length share a batch, so little time goes to padding.
            pairs = sorted(zip(rows, examples, strict=True), key=lambda pair: len(pair[0]))
            batches = list(map(list, itertools.batched(pairs, plan.batch_size, strict=True)))
            rng.shuffle(batches)
            yield from batches


def in_order(corpus: str, examples: Sequence[Example], seed: int) -> list[Example]:
    """Return a corpus's posts in a random order, those that teach most for their cost first."""

    def weight(example: Example) -> float:
        rarity = max(
            (own for name, own in _FEELING_WEIGHTS.items() if example.has(name)), default=1
        )
        brevity = min(1, _SHORT_BYTES / max(1, len(example.text.encode())))
        if corpus in _EVENLY_DRAWN:
            return 1
        if corpus == "brighter":  # whose labels are balanced already
            return _LANGUAGE_WEIGHTS.get(example.language, 1) * brevity**2
        return rarity * max(1, len(example.targets)) * brevity**2

    rng = random.Random(f"{corpus} {seed}")
    return sorted(examples, key=lambda example: rng.expovariate(weight(example)))
