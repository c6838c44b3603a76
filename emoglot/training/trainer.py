"""The one training loop. A recipe gives it a loss, and its settings as a `Tuning`."""

import math
import os
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from emoglot.errors import InputError
from emoglot.training.recipes import Tuning

CHECKPOINT_SECONDS = 120


def fit(
    model: nn.Module,
    loss: Callable[[int], Tensor],
    tuning: Tuning,
    checkpoint: Path,
    *,
    seed: int,
    evaluate: Callable[[], float] | None = None,
) -> None:
    """Train the unfrozen weights of `model` in place, going on from `checkpoint` if it exists.

    `loss(step)` must depend only on the step and the weights; a resumed run then ends exactly
    where an unbroken one would. With `evaluate`, the weights that scored highest are kept.
    """
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    peaks = [tuning.peak_rate(name) for name in weights]
    optimizer = torch.optim.AdamW(
        [{"params": [weight]} for weight in weights.values()],
        weight_decay=tuning.weight_decay,
        fused=True,
    )
    state: dict[str, Any] = {"step": 0, "best": None, "best_score": -math.inf}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(state.pop("weights"), strict=False)
        if "optimizer" in state:
            optimizer.load_state_dict(state.pop("optimizer"))

    saved_at = time.monotonic()
    first = state["step"]
    recent: deque[float] = deque(maxlen=100)
    for step in (bar := progress(range(first, tuning.steps), checkpoint.stem, first)):
        torch.manual_seed(seed * 1_000_003 + step)
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * tuning.factor(step)
        model.train(tuning.dropout)
        optimizer.zero_grad()
        value = loss(step)
        if not value.isfinite():
            raise InputError(f"Training diverged at step {step}. Lower the learning rate.")
        value.backward()
        recent.append(value.item())
        bar.set_postfix(loss=statistics.fmean(recent), refresh=False)
        if tuning.max_norm:
            nn.utils.clip_grad_norm_(weights.values(), tuning.max_norm)
        optimizer.step()
        state["step"] = done = step + 1

        if evaluate and (done % tuning.evaluate_every == 0 or done == tuning.steps):
            model.eval()
            with torch.no_grad():
                score = evaluate()
            if score > state["best_score"]:
                best = {name: weight.detach().cpu().clone() for name, weight in weights.items()}
                state.update(best=best, best_score=score)
        if done == tuning.steps:
            model.load_state_dict(state.pop("best") or {}, strict=False)
            _save(state | {"weights": weights}, checkpoint)
        elif time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            _save(state | {"weights": weights, "optimizer": optimizer.state_dict()}, checkpoint)
            saved_at = time.monotonic()
    model.eval()


def progress(steps: range, name: str, done: int = 0) -> tqdm[int]:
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
