import numpy as np
import torch
from safetensors.torch import save_file

from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.hub.checkpoints import load_model
from emoglot.training.adapter import adapt
from emoglot.training.default.encoders import Tuned
from emoglot.training.default.pruning import best_columns, prune
from emoglot.training.default.tuning import new_head
from emoglot.training.trainable import TrainableEncoder
from tests.tiny import TEXTS, tiny_model


def test_columns_are_chosen_by_what_they_add():
    a, b, noise = torch.randn(3, 500, generator=torch.Generator().manual_seed(0)).double()
    # The near copy of the best column explains more than `b` alone, and nothing once that is in.
    columns = torch.stack([noise, a + 0.1 * noise, b, a], dim=1)
    targets = (3 * a + b)[:, None]
    assert best_columns(columns.T @ columns, columns.T @ targets, 2) == [3, 2]


def test_more_neurons_keep_more_of_the_original(tmp_path):
    errors = []
    for neurons in 4, 16, 64:
        encoder = TrainableEncoder(tiny_model(tmp_path), "mean", 64, "none", "cpu")
        rows = encoder.tokenise(TEXTS)
        before = encoder(rows)
        prune(encoder.model, rows, [0, 1], neurons)
        errors.append(np.square(encoder(rows) - before).mean() / before.var())
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.01


def test_a_pruned_encoder_is_rebuilt_from_its_adapter(tmp_path):
    folder = tiny_model(tmp_path / "model", num_hidden_layers=3)
    encoder = TrainableEncoder(folder, "mean", 64, "none", "cpu")
    adapt(encoder.blocks(), 4)
    for weight in encoder.model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.1)
    rows = encoder.tokenise(TEXTS)
    prune(encoder.model, rows, [0, 2], 16)
    save_file(Tuned(encoder, new_head(encoder), [0, 2]).adapter(), tmp_path / "adapter")

    model = load_model(folder, adapter=tmp_path / "adapter")
    assert [len(block.intermediate.dense.weight) for block in model.encoder.layer] == [16, 16]
    rebuilt = TorchEncoder(model, encoder.tokenizer.frame, "mean", "cpu")
    np.testing.assert_allclose(rebuilt(rows), encoder(rows), atol=0.02)
