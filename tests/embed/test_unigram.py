import io
import json

import pytest
import sentencepiece
import tokenizers
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from emoglot.embed import unigram
from emoglot.embed.tokenizer import Tokenizer
from tests.tiny import TEXTS

SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
PARTS = [
    *SPECIALS,
    *("＜s＞", " ", "\n", "\r\n", "▁", "\u3000", "\xa0", "\x1c", "\x85", "\u200d", "\ufe0f"),
    *("a", "e", "k", "\u0301", "\u0323", "\u0302", "ﬁ", "ｶ", "ﾞ", "ᄀ", "ᅡ", "ᆨ", "™", "😡", "🫶"),
    *TEXTS[:3],
]


@pytest.fixture(scope="module")
def source():
    """A small tokenizer that is put together as XLM-R's is."""
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS * 3),
        model_writer=written,
        vocab_size=150,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    model = ModelProto.FromString(written.getvalue())
    # Unequal scores, so that the only ties are between two orders of the same pieces.
    pieces = dict.fromkeys([*(own.piece for own in model.pieces[3:]), "k", "kk"])
    vocabulary = [(piece, -4 - (n + 2) ** 0.5 / 7) for n, piece in enumerate(pieces)]
    backend = tokenizers.Tokenizer(
        tokenizers.models.Unigram([*((token, 0) for token in SPECIALS), *vocabulary], 3)
    )
    backend.add_special_tokens(SPECIALS)
    charsmap = model.normalizer_spec.precompiled_charsmap
    backend.normalizer = tokenizers.normalizers.Precompiled(charsmap)
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
        [tokenizers.pre_tokenizers.WhitespaceSplit(), tokenizers.pre_tokenizers.Metaspace()]
    )
    return backend


@pytest.fixture(scope="module")
def saved(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizer")
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=source)
    Tokenizer.from_transformers(wrapped).save(folder)
    assert (folder / "unigram.json").exists()
    return Tokenizer.load(folder)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8")).map("".join)))
@example(["", " ", *(f"{text} kkk" for text in TEXTS)])
def test_sentencepiece_gives_the_ids_that_tokenizers_gives(source, saved, texts):
    expected = [own.ids for own in source.encode_batch(texts, add_special_tokens=False)]
    assert [ids.tolist() for ids in saved(texts)] == expected


def test_a_long_post_is_cut_at_the_ends_of_sentences(saved):
    (ids,) = saved(["The train leaves at nine. I am so happy today! " * 3])
    assert [saved.spell(window)[-1] for window in saved.windows(ids, 30)] == [*".!.!.!"]


@pytest.mark.parametrize(
    "change",
    [
        lambda own: own.update(normalizer={"type": "Lowercase"}),
        lambda own: own.update(pre_tokenizer={"type": "Whitespace"}),
        lambda own: own["model"].update(byte_fallback=True),
        lambda own: own["model"]["vocab"].append(["so▁happy", -1.0]),
        lambda own: own["added_tokens"][0].update(single_word=True),
        lambda own: own["added_tokens"].append(own["added_tokens"][0] | {"content": "@user"}),
    ],
)
def test_a_tokenizer_of_another_kind_is_not_converted(source, change):
    described = json.loads(source.to_str())
    change(described)
    assert unigram.convert(tokenizers.Tokenizer.from_str(json.dumps(described))) is None
