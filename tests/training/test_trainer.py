import pytest
import torch

from emoglot.errors import InputError
from emoglot.training import trainer
from emoglot.training.recipes import Tuning
from emoglot.training.trainer import fit


def run(checkpoint, stop_at=None, scores=None, scale=1.0):
    """Return the last weight, and the weight before each step that this call took."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(4, 1))
    seen = {}

    def loss(step):
        if step == stop_at:
            raise KeyboardInterrupt
        seen[step] = model[1].weight.tolist()
        return scale * (model(torch.ones(8, 4)) - step).square().mean()

    tuning = Tuning(12, 0.1, warmup_steps=3, evaluate_every=4)
    evaluate = scores and (lambda: scores[max(seen) // 4])
    fit(model, loss, tuning, checkpoint, seed=1, evaluate=evaluate)
    return model[1].weight.tolist(), seen


@pytest.mark.parametrize("scores", [None, [0.9, 0.1, 0.2]])
def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path, monkeypatch, scores):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken.pt", stop_at=7, scores=scores)
    resumed, seen = run(tmp_path / "broken.pt", scores=scores)
    assert min(seen) == 7
    assert resumed == run(tmp_path / "unbroken.pt", scores=scores)[0]
    assert run(tmp_path / "broken.pt") == (resumed, {})


def test_the_best_checkpoint_is_kept(tmp_path):
    weight, seen = run(tmp_path / "run.pt", scores=[0.1, 0.9, 0.2])
    assert weight == seen[8]


def test_a_loss_that_is_not_a_number_stops_the_run(tmp_path):
    with pytest.raises(InputError, match="learning rate"):
        run(tmp_path / "run.pt", scale=float("nan"))


def test_schedules():
    linear = Tuning(8, 1, warmup_steps=2, hold_steps=2)
    assert [linear.factor(step) for step in range(8)] == [0.5, 1, 1, 1, 1, 0.75, 0.5, 0.25]
    cosine = Tuning(100, 1, shape="cosine", floor=0.01)
    assert [cosine.factor(step) for step in (0, 50, 100)] == pytest.approx([1, 0.505, 0.01])
