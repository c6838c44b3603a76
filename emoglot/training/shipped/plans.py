"""What each shipped encoder is made from, and which posts it learns from, as data."""

import math
from collections.abc import Mapping

import msgspec

from emoglot.pipeline.definition import Pooling
from emoglot.training.recipes import Tuning


class Phase(msgspec.Struct, frozen=True):
    steps: int
    shares: Mapping[str, float]  # of the posts, by corpus


class EncoderPlan(msgspec.Struct, frozen=True):
    blocks: tuple[int, ...]  # of the pretrained model, the ones that are kept
    frozen: int  # of those, the lowest ones that get no adapter, which spares their backward pass
    rank: int
    learning_rate: float
    batch_size: int
    hold: Phase  # at the peak learning rate
    decay: Phase  # while it falls to 0
    max_tokens: int = 80  # of a post, the opening ones that are trained on
    pooling: Pooling = "mean"

    def scaled(self, length: float) -> EncoderPlan:
        hold, decay = (
            Phase(math.ceil(length * p.steps), p.shares) for p in (self.hold, self.decay)
        )
        return msgspec.structs.replace(self, hold=hold, decay=decay)

    @property
    def tuning(self) -> Tuning:
        warmup_steps = min(60, self.hold.steps)
        return Tuning(
            self.hold.steps + self.decay.steps,
            self.learning_rate,
            # An adapter's second matrix starts at 0, and learns best at a higher rate (LoRA+).
            other_rates={"lora_B": 4 * self.learning_rate, "offsets": 2e-2, "head": 5e-4},
            warmup_steps=warmup_steps,
            hold_steps=self.hold.steps - warmup_steps,
            max_norm=1.0,
            dropout=False,  # it takes a sixth of the time on a CPU, and adapters need none
        )


_LABELLED = {
    "real-posts": 0.60,
    "brighter": 0.29,
    "goemotions": 0.05,
    "senwave": 0.03,
    "kote": 0.015,
    "banemo": 0.015,
}

_TAUGHT = {"taught": 0.35, "real-posts": 0.35, "brighter": 0.22, "goemotions": 0.04}
_TAUGHT |= {"senwave": 0.02, "kote": 0.01, "banemo": 0.01}
TAUGHT_POSTS = 80_000  # of the unlabelled ones, that the teacher scores


def _phases(hold: int, decay: int, shares: Mapping[str, float]) -> tuple[Phase, Phase]:
    # The made posts are few, so they join while the learning rate falls, when they count most.
    return Phase(hold, shares), Phase(decay, {**shares, "made": 0.2})


PLANS = {
    # XLM-R large's top six blocks mostly serve its pretraining task, and are left out.
    "accurate": EncoderPlan(tuple(range(18)), 8, 16, 1.5e-4, 24, *_phases(1400, 800, _LABELLED)),
    "default": EncoderPlan((0, 1, 3, 5, 7, 9, 11), 0, 64, 3e-4, 48, *_phases(2500, 2500, _TAUGHT)),
    "fast": EncoderPlan((0, 5, 9), 0, 64, 4e-4, 48, *_phases(2500, 2500, _TAUGHT)),
}
