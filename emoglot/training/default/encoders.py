"""How each of the four shipped encoders is trained."""

import copy
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from emoglot.hub.checkpoints import KEPT_BLOCKS, keep_blocks
from emoglot.pipeline.embedding import Embedding
from emoglot.training.adapter import adapt, tuned_tensors
from emoglot.training.default import mixture
from emoglot.training.default.corpora import Corpora
from emoglot.training.default.data import Example
from emoglot.training.default.pruning import prune
from emoglot.training.default.tuning import new_head, tune
from emoglot.training.trainable import TrainableEncoder

_RANK = 32
_LIGHT_BLOCKS = (0, 1)
_FAST_DROPPED_BLOCKS = (1, 3, 6, 9)
_FAST_NEURONS = 384
_PRUNING_POSTS = 2_000
_LOGIT_WEIGHT, _VECTOR_WEIGHT = 2.0, 2.0


class Tuned(NamedTuple):
    encoder: TrainableEncoder
    head: nn.Linear
    kept_blocks: Sequence[int] = ()  # all, if empty

    def adapter(self) -> dict[str, Tensor]:
        tensors = {name: t.half() for name, t in tuned_tensors(self.encoder.model).items()}
        return tensors | ({KEPT_BLOCKS: torch.tensor(self.kept_blocks)} if self.kept_blocks else {})


class Trainer:
    """Each method trains the encoder that it is given in place, and resumes from `work`."""

    def __init__(self, corpora: Corpora, work: Path, seed: int) -> None:
        self._corpora, self._work, self._seed = corpora, work, seed

    def main(self, encoder: TrainableEncoder) -> Tuned:
        head = self._adapted(encoder, _RANK)
        passes = self._passes(mixture.MAIN_MIXTURE, 2)
        tune(encoder, head, passes, self._work / "main.pt", seed=self._seed, learning_rate=3e-4)
        return Tuned(encoder, head)

    def light(self, encoder: TrainableEncoder) -> Tuned:
        keep_blocks(encoder.model, _LIGHT_BLOCKS)
        head = self._adapted(encoder, _RANK)
        passes = self._passes(mixture.LIGHT_MIXTURE, 2)
        tune(encoder, head, passes, self._work / "light.pt", seed=self._seed, learning_rate=1e-3)
        return Tuned(encoder, head, _LIGHT_BLOCKS)

    def accurate(self, encoder: TrainableEncoder) -> Tuned:
        head = self._adapted(encoder, _RANK // 2)
        passes, checkpoint = self._passes(mixture.ACCURATE_MIXTURE, 4), self._work / "accurate.pt"
        tune(encoder, head, passes, checkpoint, seed=self._seed, learning_rate=4e-4, batch_size=16)
        return Tuned(encoder, head)

    def fast(self, main: Tuned, embed: Callable[[list[str]], list[Embedding]]) -> Tuned:
        """Prune the main encoder, then teach it what `embed` gave before it was pruned."""
        rng, encoder = random.Random(self._seed), main.encoder
        drawn = mixture.draw(self._corpora, mixture.FAST_MIXTURE, rng, made=True)
        texts = list(dict.fromkeys(example.text for example in drawn))
        taught = {
            text: embedding.vectors[0]
            for text, embedding in zip(texts, embed(texts), strict=True)
            if not embedding.cuts
        }
        variance = float(np.stack(list(taught.values())).var(0, np.float32).mean())
        teacher = copy.deepcopy(main.head).requires_grad_(False)

        def lesson(examples: Sequence[Example], vectors: Tensor, logits: Tensor) -> Tensor:
            wanted = torch.from_numpy(np.stack([taught[e.text] for e in examples])).to(vectors)
            return (
                _LOGIT_WEIGHT * binary_cross_entropy_with_logits(logits, teacher(wanted).sigmoid())
                + _VECTOR_WEIGHT * mse_loss(vectors, wanted) / variance
            )

        kept = [n for n in range(len(encoder.blocks())) if n not in _FAST_DROPPED_BLOCKS]
        sample = rng.sample(list(taught), min(_PRUNING_POSTS, len(taught)))
        prune(encoder.model, encoder.tokenise(sample), kept, _FAST_NEURONS)
        torch.manual_seed(self._seed)
        for block in encoder.blocks():
            adapt(block.get_submodule("attention"), _RANK)
        passes = [[example for example in drawn if example.text in taught]] * 2
        checkpoint = self._work / "fast.pt"
        tune(
            encoder,
            main.head,
            passes,
            checkpoint,
            seed=self._seed,
            learning_rate=3e-4,
            lesson=lesson,
        )
        return Tuned(encoder, main.head, kept)

    def _adapted(self, encoder: TrainableEncoder, rank: int) -> nn.Linear:
        torch.manual_seed(self._seed)
        blocks = encoder.blocks()
        # Leaving the lowest quarter alone spares its backward pass, and keeps languages aligned.
        adapt(blocks[len(blocks) // 4 :], rank)
        return new_head(encoder)

    def _passes(self, shares: mixture.Mixture, count: int) -> list[list[Example]]:
        rng = random.Random(self._seed)
        # The made examples are few: they join while the learning rate falls, when they count most.
        return [mixture.draw(self._corpora, shares, rng, made=n > 0) for n in range(count)]
