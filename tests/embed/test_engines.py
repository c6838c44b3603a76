import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from safetensors.torch import save_file

from emoglot.classify.trained_head import load_heads
from emoglot.embed import windows
from emoglot.embed.engines.ct2_encoder import CT2Encoder
from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.embed.stage import load_encoder
from emoglot.embed.tokenizer import load_tokenizer
from emoglot.errors import ModelError
from emoglot.hub.checkpoints import load_model
from emoglot.hub.download import fetch
from emoglot.pipeline.batches import by_length
from emoglot.pipeline.definition import Pipeline, Route, hash_files
from emoglot.pipeline.items import Embedding, Passage
from emoglot.pipeline.stage import Machine
from emoglot.posts import MAX_POST_CHARS
from emoglot.resolve import resolve_pipeline
from emoglot.stages import EMBED
from emoglot.text.preprocessing import preprocess
from tests.tiny import TEXTS, WIDTH, tiny_model, tiny_pipeline


def encoder_of(pipeline, **changes):
    definition = pipeline.definition
    route = Route(replace(definition.encoder, **changes), definition.head)
    return load_encoder(pipeline, route, "cpu", 2)


def vectors(encoder, texts=TEXTS):
    return np.concatenate(
        [embedding.vectors for embedding in encoder([*map(Passage, texts)])], dtype=np.float32
    )


def plain_vectors(model, folder, pooling):
    """One text at a time through transformers, in float32."""
    tokenizer, rows = transformers.AutoTokenizer.from_pretrained(folder), []
    for text in TEXTS:
        with torch.no_grad():
            output = model(torch.tensor([tokenizer(text)["input_ids"]]))
        (states,) = output.last_hidden_state
        poolings = {
            "cls": states[0],
            "last_token": states[-1],
            "mean": states.mean(0),
            "mean_max": torch.cat([states.mean(0), states.amax(0)]),
            "pooler": output.pooler_output[0],
        }
        rows.append(poolings[pooling])
    return torch.stack(rows).numpy()


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    return resolve_pipeline(tiny_pipeline(folder, encoder=tiny_model(folder / "source")))


@pytest.mark.parametrize("pooling", ["cls", "last_token", "mean", "mean_max", "pooler"])
def test_both_engines_pool_as_float32_does(pipeline, convert_here, pooling):
    folder = pipeline.paths["encoder/config.json"].parent
    expected = plain_vectors(transformers.AutoModel.from_pretrained(folder), folder, pooling)

    encoder = encoder_of(pipeline, pooling=pooling)
    assert isinstance(encoder.engines[0], CT2Encoder)
    assert np.abs(vectors(encoder) - expected).mean() < 0.03 * expected.std()

    encoder.engines = [
        TorchEncoder(load_model(folder), load_tokenizer(folder).frame, pooling, "cpu")
    ]
    np.testing.assert_allclose(vectors(encoder), expected, atol=2e-3)


def test_adapter_is_merged_and_the_frozen_vector_comes_first(pipeline, convert_here, tmp_path):
    torch.manual_seed(0)
    query, bias = "encoder.layer.0.attention.self.value", "encoder.layer.1.output.dense.bias"
    down, up, new_bias = torch.randn(2, WIDTH) / 3, torch.randn(WIDTH, 2) / 3, torch.randn(WIDTH)
    save_file({f"{query}.down": down, f"{query}.up": up, bias: new_bias}, tmp_path / "adapter")
    paths = {**pipeline.paths, "adapter": tmp_path / "adapter"}
    adapted = Pipeline(replace(pipeline.definition, files=hash_files(paths)), paths)

    folder = paths["encoder/config.json"].parent
    model = transformers.AutoModel.from_pretrained(folder)
    frozen = plain_vectors(model, folder, "mean_max")
    model.get_parameter(f"{query}.weight").data += up @ down
    model.get_parameter(bias).data = new_bias
    tuned = plain_vectors(model, folder, "mean_max")

    got = vectors(encoder_of(adapted, adapter="adapter", with_frozen=True))
    assert np.abs(frozen - tuned).mean() > 0.2
    assert np.abs(got - np.hstack([frozen, tuned])).mean() < 0.03


def test_window_too_long_for_the_model_is_refused_at_loading(pipeline, convert_here):
    encoder = replace(pipeline.definition.encoder, max_tokens=200)
    with pytest.raises(ModelError, match="encoder of the pipeline tiny"):
        EMBED.load(
            replace(pipeline, definition=replace(pipeline.definition, encoder=encoder)), Machine()
        )


@pytest.mark.parametrize("unit", ["word ", "x.", "😡 ", "No. Yes! Maybe so? "])
def test_longest_post_is_read_whole(pipeline, convert_here, unit):
    text = unit * (MAX_POST_CHARS // len(unit))
    _, long = encoder_of(pipeline)([Passage("short"), Passage(text, "en")])
    windows = [window.replace("##", "") for window in long.tokens]  # the tokenizer spells words out
    assert "".join(windows) == text.replace(" ", "").lower()
    assert max(map(len, windows)) <= 62
    stored = EMBED.decode(*EMBED.encode(long))
    assert np.array_equal(stored.vectors, long.vectors)
    assert stored[1:4] == (long.tokens, "en", "cpu int8")


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([False] * 9 + [True]), min_size=1, max_size=400), st.integers(1, 130)
)
def test_windows_hold_each_token_once(ends_sentence, capacity):
    spans = windows.cut(ends_sentence, capacity)
    assert [i for start, end in spans for i in range(start, end)] == list(range(len(ends_sentence)))
    assert all(0 < end - start <= capacity for start, end in spans)


def test_windows_end_with_sentences_and_the_last_stands_alone():
    sentence, emoji = [False] * 19 + [True], [False]
    assert windows.cut(sentence * 6 + emoji, 100) == [(0, 60), (60, 100), (100, 121)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 50)), st.integers(0, 200), st.booleans())
def test_batches_keep_to_the_budget(lengths, budget, pad):
    batches = by_length(lengths, budget, pad=pad)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        own = [lengths[index] for index in batch]
        assert len(own) == 1 or len(own) * max(own) <= budget
        assert pad or len(set(own)) == 1


def test_gpu_tests_need_only_torch_and_transformers():
    script = (
        "import sys, unittest\n"
        "for name in 'msgspec ctranslate2 platformdirs pytest peft accelerate'.split():\n"
        "    sys.modules[name] = None\n"
        "import benchmarks.gpu\n"
        "unittest.main('tests.embed.test_gpu', argv=['gpu'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GPU_TESTS_DEVICE": "cpu"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def default():
    pipeline = resolve_pipeline()
    return pipeline, encoder_of(pipeline), load_heads(pipeline, pipeline.definition.head, "cpu")[0]


VARIED = [f"{first} {second}" for first in TEXTS for second in ["", *TEXTS[::3]]]


def test_default_model_in_int8_and_half_precision_scores_as_in_float32(default):
    pipeline, encoder, head = default
    spec = pipeline.definition.encoder
    folder = fetch(spec.model, pipeline.paths)
    tokenizer = load_tokenizer(folder)
    model = load_model(folder, adapter=pipeline.paths[spec.adapter])
    engine = TorchEncoder(model, tokenizer.frame, spec.pooling, "cpu")
    tokens = tokenizer([preprocess(text, spec.preprocessing) for text in VARIED])

    def torch_scores(count):
        pooled = engine([tokenizer.framed(ids) for ids in tokens[:count]])
        return head([Embedding(vectors) for vectors in pooled[:, None]])[0]

    expected = torch_scores(len(VARIED))
    errors = np.abs(head(encoder([*map(Passage, VARIED)]))[0] - expected)
    assert errors.mean() < 0.01
    assert errors.max() < 0.1
    model.half()
    np.testing.assert_allclose(torch_scores(5), expected[:5], atol=0.01)


def test_int8_vector_does_not_depend_on_its_neighbours(default):
    _, encoder, _ = default
    together = vectors(encoder, VARIED)
    alone = np.concatenate([vectors(encoder, [text]) for text in VARIED])
    np.testing.assert_array_equal(together, alone)


def test_default_model_finds_the_emotion_at_the_end_of_a_long_post(default):
    pipeline, encoder, head = default
    plain = "The meeting is on Tuesday. The agenda has four items. The room is upstairs. " * 20
    texts = plain, plain + "I am absolutely furious about this!"
    _, levels = head(encoder([Passage(text, "en") for text in texts]))
    assert (levels[:, pipeline.definition.labels.index("anger")] > 0).tolist() == [False, True]
