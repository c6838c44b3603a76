"""The torch engine and the heads on a GPU. Only torch and transformers need be installed:

    python -m unittest tests.embed.test_gpu

`python -m benchmarks.gpu` runs them too, and then a benchmark.

GPU_TESTS_DEVICE names another device; with `cpu`, half precision is emulated there.
"""

import os
import tempfile
import unittest
from itertools import cycle
from unittest.mock import patch

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from emoglot.classify.dense import dense
from emoglot.embed.engines import packed_encoder
from emoglot.embed.engines.packed_encoder import PackedEncoder, torch_engine
from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.embed.tokenizer import load_tokenizer
from emoglot.errors import ModelError
from emoglot.hub.architectures import FAMILIES
from emoglot.hub.checkpoints import load_model
from emoglot.hub.devices import pick_device
from tests.tiny import TEXTS, tiny_classifier

DEVICE = os.environ.get("GPU_TESTS_DEVICE") or (torch.cuda.is_available() and "cuda:0")
HALF_TOLERANCE = 0.03  # of states and logits, which spread about 1


class EngineTest(unittest.TestCase):
    def load(self, model_type="xlm-roberta", pooling="mean_max", kind=torch_engine, device=DEVICE):
        """Return an engine on the device, windows, and their vectors in float32 on the CPU."""
        folder = tiny_classifier(self.enterContext(tempfile.TemporaryDirectory()), model_type)
        tokenizer = load_tokenizer(folder)
        windows = [tokenizer.framed(ids) for ids in tokenizer(TEXTS * 3)]
        model = load_model(folder, classifier=pooling == "logits")
        reference = TorchEncoder(model, tokenizer.frame, pooling, "cpu")
        expected = np.concatenate([reference([window]) for window in windows])
        engine = kind(model, tokenizer.frame, pooling, device)
        if device == "cpu":
            model.half()
        return engine, windows, expected


def attend_window_by_window(query, key, value, offsets, *_):
    """What flash attention computes, for a CPU, which has none."""
    windows = zip(
        *(p.transpose(0, 1).split(offsets.diff().tolist(), 1) for p in (query, key, value)),
        strict=True,
    )
    return torch.cat([scaled_dot_product_attention(*own) for own in windows], 1).transpose(0, 1)


class PackedEngineTest(EngineTest):
    def test_packed_windows_agree_with_single_posts_in_float32(self):
        if not str(DEVICE).startswith("cuda"):
            self.enterContext(patch.object(packed_encoder, "varlen_attn", attend_window_by_window))
        for model_type, pooling in zip(FAMILIES, cycle(["mean_max", "mean", "cls"])):
            with self.subTest(model_type):
                device = DEVICE or "cpu"
                engine, windows, expected = self.load(model_type, pooling, PackedEncoder, device)
                engine.budget_tokens = 200
                np.testing.assert_allclose(engine(windows), expected, atol=HALF_TOLERANCE)
                self.assertEqual(engine.model.dtype, torch.float16)


@unittest.skipUnless(DEVICE, "there is no GPU")
class TorchEngineTest(EngineTest):
    def limit_memory(self, engine, tokens):
        def check(module, arguments, keywords):
            if keywords["input_ids"].numel() > tokens:
                raise torch.OutOfMemoryError

        engine.model.register_forward_pre_hook(check, with_kwargs=True)

    def test_half_precision_batches_agree_with_single_posts_in_float32(self):
        cases = [("bert", "mean_max"), ("xlm-roberta", "cls"), ("distilbert", "mean")]
        for model_type, pooling in [*cases, ("gpt2", "last_token"), ("electra", "logits")]:
            with self.subTest(model_type):
                engine, windows, expected = self.load(model_type, pooling)
                np.testing.assert_allclose(engine(windows), expected, atol=HALF_TOLERANCE)
                self.assertEqual(engine.model.dtype, torch.float16)

    def test_overflow_is_computed_again_in_float32(self):
        engine, windows, _ = self.load()
        engine.model.encoder.layer[0].intermediate.dense.bias.fill_(60_000)
        self.assertTrue(np.isfinite(engine(windows)).all())
        self.assertEqual(engine.model.dtype, torch.float32)

    def test_batch_shrinks_until_it_fits(self):
        engine, windows, expected = self.load()
        self.limit_memory(engine, tokens=80)
        np.testing.assert_allclose(engine(windows), expected, atol=HALF_TOLERANCE)

    def test_no_room_for_one_post_is_no_fault_of_the_post(self):
        engine, windows, _ = self.load()
        self.limit_memory(engine, tokens=10)
        with self.assertRaisesRegex(ModelError, "too little free memory"):
            engine(windows)

    @unittest.skipUnless(str(DEVICE).startswith("cuda"), "needs CUDA")
    def test_batch_shrinks_when_memory_really_runs_out(self):
        engine, windows, expected = self.load()
        engine(windows)
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved(DEVICE) + 64 * 2**20
        total = torch.cuda.get_device_properties(DEVICE).total_memory
        torch.cuda.set_per_process_memory_fraction(allowed / total, DEVICE)
        self.addCleanup(torch.cuda.set_per_process_memory_fraction, 1.0, DEVICE)
        engine.budget_tokens = 10**8
        vectors = engine(windows * 1000)
        self.assertLess(engine.budget_tokens, 10**8)
        np.testing.assert_allclose(vectors[-len(windows) :], expected, atol=HALF_TOLERANCE)

    @unittest.skipUnless(str(DEVICE).startswith("cuda"), "needs CUDA")
    def test_gpu_is_chosen_by_itself(self):
        self.assertEqual(pick_device("auto"), "cuda:0")

    def test_head_agrees_with_the_cpu(self):
        random = np.random.default_rng(0)
        weight, bias, inputs = (random.normal(size=s) for s in [(6, 768), 6, (100, 768)])
        layer = dense(weight, bias, "cpu:0" if DEVICE == "cpu" else DEVICE)  # through torch
        outputs = layer(inputs.astype(np.float32))
        np.testing.assert_allclose(outputs, inputs @ weight.T + bias, atol=1e-3)
