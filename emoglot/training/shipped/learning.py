"""Train an encoder's adapters, and a head that lets each source mean its own thing by a label."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from emoglot.datasets.examples import CODEBOOK, FEELINGS, OUTPUTS, as_row
from emoglot.posts import SENTIMENTS
from emoglot.training.shipped.calibration import Layers
from emoglot.training.shipped.coverage import COVERED
from emoglot.training.shipped.mixture import ExampleBatch
from emoglot.training.shipped.plans import Lesson
from emoglot.training.trainable import TrainableEncoder
from emoglot.training.trainer import fit

SOURCES = (CODEBOOK, "brighter", "goemotions", "senwave", "kote", "banemo", "umsab")
SENTIMENT = slice(len(FEELINGS), len(FEELINGS) + len(SENTIMENTS))
_LANGUAGES = {code: row for row, code in enumerate(COVERED, 1)}
# A source's own weights count this much, so that the shared ones learn most of what is common.
_OWN_SHARE = 0.3
_SCALING_BATCHES = 12


class SourceHead(nn.Module):
    """The codebook's logits. Each other source adds a layer, and an offset for each language."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        # A pretrained model's vectors share a large mean, and a few of their numbers are huge.
        self.mean, self.spread = sample.mean(0), 2 * sample.std(0).clamp(min=1e-3)
        shape = len(SOURCES), len(OUTPUTS)
        self.weight = nn.Parameter(sample.new_zeros(*shape, sample.shape[1]))
        self.offsets = nn.Parameter(sample.new_zeros(1 + len(_LANGUAGES), *shape))
        self.shared_offsets = nn.Parameter(sample.new_full(shape[1:], -1.5))

    def layers(self) -> tuple[Tensor, Tensor]:
        """Return each source's weight and bias over raw vectors, with no language's offset."""
        weight = torch.cat([self.weight[:1], self.weight[:1] + _OWN_SHARE * self.weight[1:]])
        weight = weight / self.spread
        return weight, self.shared_offsets - weight @ self.mean

    def as_layers(self) -> Layers:
        weight, bias = (tensor.detach().cpu().numpy() for tensor in self.layers())
        return dict(zip(SOURCES, zip(weight, bias, strict=True), strict=True))

    def forward(self, vectors: Tensor, languages: Sequence[str]) -> Tensor:
        weight, bias = self.layers()
        offsets = self.offsets[[_LANGUAGES.get(code, 0) for code in languages]]
        offsets = nn.functional.pad(offsets[:, 1:], (0, 0, 1, 0))  # the codebook has none
        return torch.einsum("pw,sow->pso", vectors, weight) + bias + offsets


def learn(
    encoder: TrainableEncoder,
    lessons: Sequence[tuple[Lesson, Sequence[ExampleBatch]]],
    checkpoints: Path,
    seed: int,
) -> Layers:
    """Train the encoder in place, going on from the checkpoints if there are any."""
    with torch.no_grad():
        rows = [row for batch in lessons[0][1][:_SCALING_BATCHES] for row, _ in batch]
        head = SourceHead(encoder.forward(rows))

    def loss(batches: Sequence[ExampleBatch], step: int) -> Tensor:
        rows, examples = zip(*batches[step], strict=True)
        logits = head(encoder.forward(rows), [example.language for example in examples])
        targets = [[as_row(e.targets.get(source, {})) for source in SOURCES] for e in examples]
        return known_loss(logits, logits.new_tensor(targets))

    model = nn.ModuleDict({"encoder": encoder.model, "head": head})
    for number, (lesson, batches) in enumerate(lessons, 1):
        checkpoint = checkpoints.with_name(f"{checkpoints.name}-{number}.pt")
        fit(model, partial(loss, batches), lesson.tuning, checkpoint, seed=seed)
    return head.as_layers()


def known_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the mean loss of a post, from (posts, sources, outputs). A NaN target is unknown."""
    known, targets = ~targets.isnan(), targets.nan_to_num()
    losses = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    losses[..., SENTIMENT] = -targets[..., SENTIMENT] * logits[..., SENTIMENT].log_softmax(-1)
    return (losses * known).sum() / len(logits)
