"""The training loop that every recipe shares."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn
from tqdm import tqdm

from emoglot.errors import InputError

CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class RateSchedule:
    """A learning rate that warms up, holds, and then falls to `floor` times its peak."""

    steps: int
    warmup_steps: int = 0
    hold_steps: int = 0
    shape: Literal["linear", "cosine"] = "linear"
    floor: float = 0.0

    def factor(self, step: int) -> float:
        if step < self.warmup_steps:
            return (step + 1) / self.warmup_steps
        start = self.warmup_steps + self.hold_steps
        gone = max(step - start, 0) / max(self.steps - start, 1)
        left = 1 - gone if self.shape == "linear" else (1 + math.cos(math.pi * gone)) / 2
        return self.floor + (1 - self.floor) * left


def fit(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    loss: Callable[[int], Tensor],
    schedule: RateSchedule,
    checkpoint: Path,
    *,
    seed: int,
    max_norm: float | None = None,
    evaluate: Callable[[], float] | None = None,
    evaluate_every: int = 1,
) -> None:
    """Train `model` in place, going on from `checkpoint` if it exists.

    `loss(step)` must depend only on the step and the weights; a resumed run then ends exactly
    where an unbroken one would. With `evaluate`, the weights that scored highest are kept.
    """
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    peaks = [group["lr"] for group in optimizer.param_groups]
    state: dict[str, Any] = {"step": 0, "best": None, "best_score": -math.inf}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(state.pop("weights"), strict=False)
        if "optimizer" in state:
            optimizer.load_state_dict(state.pop("optimizer"))

    saved_at = time.monotonic()
    first = state["step"]
    for step in progress(range(first, schedule.steps), checkpoint.stem, first):
        torch.manual_seed(seed * 1_000_003 + step)
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * schedule.factor(step)
        model.train()
        optimizer.zero_grad()
        value = loss(step)
        if not value.isfinite():
            raise InputError(f"Training diverged at step {step}. Lower the learning rate.")
        value.backward()
        if max_norm:
            nn.utils.clip_grad_norm_(weights.values(), max_norm)
        optimizer.step()
        state["step"] = done = step + 1

        if evaluate and (done % evaluate_every == 0 or done == schedule.steps):
            model.eval()
            with torch.no_grad():
                score = evaluate()
            if score > state["best_score"]:
                best = {name: weight.detach().cpu().clone() for name, weight in weights.items()}
                state.update(best=best, best_score=score)
        if done == schedule.steps:
            model.load_state_dict(state.pop("best") or {}, strict=False)
            _save(state | {"weights": weights}, checkpoint)
        elif time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            _save(state | {"weights": weights, "optimizer": optimizer.state_dict()}, checkpoint)
            saved_at = time.monotonic()
    model.eval()


def progress(steps: range, name: str, done: int = 0) -> Iterable[int]:
    """Show the rate and the time left on stderr; a log file gets a line a minute."""
    seconds = 0.2 if sys.stderr.isatty() else 60
    total = done + len(steps)
    return tqdm(steps, name, total, initial=done, mininterval=seconds, maxinterval=60, delay=2)


def once(path: Path, compute: Callable[[], Tensor]) -> Tensor:
    """Return what `compute` gives, from `path` if an interrupted run got that far."""
    if not path.exists():
        _save({"tensor": compute()}, path)
    tensor: Tensor = torch.load(path, map_location="cpu", weights_only=True)["tensor"]
    return tensor


def shuffled(count: int, batch_size: int, epochs: int, seed: int) -> list[Tensor]:
    """Return the indices of each step: every example once an epoch, in a new order."""
    generator = torch.Generator().manual_seed(seed)
    orders = (torch.randperm(count, generator=generator).int() for _ in range(epochs))
    return [batch for order in orders for batch in order.split(batch_size)]


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    partial = checkpoint.with_suffix(".partial")
    with partial.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(checkpoint)
