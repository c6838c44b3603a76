import json

import numpy as np
import pytest

from emoglot.embed.rounding import rounded
from emoglot.embed.stage import load_encoder
from emoglot.pipeline.items import Embedding, Passage
from emoglot.pipeline.stage import Machine
from emoglot.resolve import resolve_pipeline
from emoglot.stages import EMBED
from tests.tiny import TEXTS, tiny_model, tiny_pipeline


def embedding(windows, width=384, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(windows, width)).astype(np.float16)
    return Embedding(vectors, ["▁so▁good"] * windows, "en", "cpu int8")


def assert_is_stored_whole(own):
    stored = EMBED.decode(*EMBED.encode(own))
    assert stored.vectors.dtype == own.vectors.dtype
    assert np.array_equal(stored.vectors, own.vectors)
    assert stored[1:4] == own[1:4]


@pytest.mark.parametrize("windows", [1, 2, 7])
def test_rounded_vectors_take_six_bits_a_number_and_come_back_exactly(windows):
    exact = embedding(windows)
    _, own = rounded([embedding(3, seed=1), exact])
    assert len(EMBED.encode(own)[0]) == 290 * windows + 1
    assert np.abs(own.vectors - exact.vectors).max() < np.abs(exact.vectors).max() / 61
    assert np.array_equal(own.vectors, rounded([exact])[0].vectors)
    assert_is_stored_whole(own)


def with_one_huge_number():
    own = embedding(2)
    own.vectors[1, 5] = 60
    return own


@pytest.mark.parametrize(
    "exact",
    [
        with_one_huge_number(),
        embedding(1, width=6),
        embedding(1, width=132),
        Embedding(np.zeros((1, 384), np.float16), [""]),
    ],
)
def test_vectors_that_would_lose_by_rounding_stay_as_they_are(exact):
    (own,) = rounded([exact])
    assert np.array_equal(own.vectors, exact.vectors)
    assert_is_stored_whole(own)


@pytest.mark.parametrize(("pooling", "bits"), [("mean", 6), ("cls", 16)])
def test_the_stage_gives_what_is_stored(tmp_path, convert_here, pooling, bits):
    encoder = tiny_model(tmp_path / "source", hidden_size=128, num_hidden_layers=1)
    path = tiny_pipeline(tmp_path / "pipeline", encoder=encoder) / "pipeline.json"
    definition = json.loads(path.read_text())
    definition["encoder"]["pooling"] = pooling
    path.write_text(json.dumps(definition))
    pipeline, passages = resolve_pipeline(path), [*map(Passage, TEXTS)]
    exact = load_encoder(pipeline, pipeline.definition.all_routes()[None], "cpu", 1)(passages)
    for own, other in zip(EMBED.load(pipeline, Machine("cpu", 1))(passages), exact, strict=True):
        assert 8 * len(EMBED.encode(own)[0]) // own.vectors.size == bits
        np.testing.assert_allclose(own.vectors, other.vectors, atol=0.07)
        assert_is_stored_whole(own)


@pytest.mark.parametrize("tokens", [["a\nb", "\n", "c"], ["", "", ""], ["\r", "\x01\u2028", "▁"]])
def test_no_token_changes_the_number_of_windows(tokens):
    for own in embedding(3), *rounded([embedding(3)]):
        stored = EMBED.decode(*EMBED.encode(own._replace(tokens=tokens)))
        assert np.array_equal(stored.vectors, own.vectors)
        assert stored.tokens == [window.replace("\n", "▁") for window in tokens]


def test_posts_of_every_kind_and_width_are_read_together():
    kinds = [with_one_huge_number(), embedding(3), embedding(1, 128), embedding(2, 145)]
    posts = [*(rounded([own])[0] for own in kinds * 2), *rounded([embedding(2)] * 300)]
    for stored, own in zip(EMBED.decode_all([*map(EMBED.encode, posts)]), posts, strict=True):
        assert np.array_equal(stored.vectors, own.vectors)
        assert stored.tokens == own.tokens
