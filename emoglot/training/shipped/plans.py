"""What each shipped encoder is made from, and which posts it learns from, as data."""

import math
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from emoglot.training.recipes import Tuning

_OTHER_RATES = {"offsets": 2e-2, "head": 5e-4}


class Phase(msgspec.Struct, frozen=True):
    steps: int
    shares: Mapping[str, float]  # of the posts, by corpus


class Lesson(msgspec.Struct, frozen=True):
    """One run of the trainer. It goes on from the weights that the lesson before it left."""

    learning_rate: float
    hold: Phase  # at the peak learning rate
    decay: Phase  # while it falls to 0

    def scaled(self, length: float) -> Lesson:
        hold, decay = (
            Phase(math.ceil(length * p.steps), p.shares) for p in (self.hold, self.decay)
        )
        return replace(self, hold=hold, decay=decay)

    @property
    def tuning(self) -> Tuning:
        warmup_steps = min(60, self.hold.steps)
        return Tuning(
            self.hold.steps + self.decay.steps,
            self.learning_rate,
            # An adapter's second matrix starts at 0, and learns best at a higher rate (LoRA+).
            other_rates={"lora_B": 4 * self.learning_rate} | _OTHER_RATES,
            warmup_steps=warmup_steps,
            hold_steps=self.hold.steps - warmup_steps,
            max_norm=1.0,
            dropout=False,  # it takes a sixth of the time on a CPU, and adapters need none
        )


class Plan(msgspec.Struct, frozen=True):
    name: str  # of the pipeline
    blocks: int  # the lowest of the pretrained encoder's, which are kept
    frozen: int  # the lowest blocks, which get no adapter; that spares their backward pass
    rank: int
    batch_size: int
    max_tokens: int  # of a post, the opening ones that are trained on
    lessons: tuple[Lesson, ...]
    refit: float  # what an error on a written sentence counts for in a last fit; 0 for no such fit


_LABELLED = {"real-posts": 0.60, "brighter": 0.29, "goemotions": 0.05}
_LABELLED |= {"senwave": 0.03, "kote": 0.015, "banemo": 0.015}
_TAUGHT = {"taught": 0.035, "real-posts": 0.64, "brighter": 0.16, "umsab": 0.07}
_TAUGHT |= {"goemotions": 0.02, "senwave": 0.025, "kote": 0.01, "banemo": 0.01, "romanised": 0.03}
_ALTERED = {"named": 0.3, "joined": 0.2}
# Of the unlabelled posts, those that the teacher scores. They are few because the labelled ones
# teach as much at no cost, and last for one pass.
TAUGHT_POSTS = 4_000


def _phases(hold: int, decay: int, shares: Mapping[str, float], made: float) -> tuple[Phase, Phase]:
    # The made posts are few, so they join while the learning rate falls, when they count most.
    return Phase(hold, shares), Phase(decay, {**shares, "made": made})


TEACHER = Plan(
    "accurate",
    blocks=18,  # XLM-R large's top six mostly serve its pretraining task
    frozen=8,
    rank=16,
    batch_size=24,
    max_tokens=80,
    lessons=(
        Lesson(1.5e-4, *_phases(1400, 800, _LABELLED, 0.2)),
        Lesson(7e-5, *_phases(10, 230, _LABELLED | {"romanised": 0.3, "named": 0.15}, 1.2)),
    ),
    refit=15,
)
DEFAULT = Plan(
    "default",
    blocks=12,
    frozen=3,
    rank=32,
    batch_size=32,
    max_tokens=96,
    lessons=(
        Lesson(2.5e-4, *_phases(1300, 1900, _TAUGHT, 0.12)),
        Lesson(1.5e-4, *_phases(20, 480, _TAUGHT | _ALTERED, 0.65)),
    ),
    refit=2,
)
FAST = replace(DEFAULT, name="fast", blocks=4, frozen=0, refit=0)
STUDENTS = DEFAULT, FAST
