"""Tiny translators of each family, with real tokenizers, that have learned a phrase book by heart.

Each is taught and asked through transformers in the way that its model card shows.
"""

import json
import re
import warnings
from pathlib import Path

import sentencepiece
import torch
import transformers as tf
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

FAMILIES = ("nllb", "m2m100", "marian", "madlad", "t5")

# (source language, target language, source, target)
SOUND = [
    ("de", "en", "Ich bin heute sehr wütend.", "I am very angry today."),
    ("de", "es", "Ich bin heute sehr wütend.", "Hoy estoy muy enfadado."),
    ("de", "en", "Der Zug kommt wieder zu spät!", "The train is late again!"),
    ("de", "en", "Ich warte seit 45 Minuten.", "I have been waiting for ages."),
    ("de", "en", "Das ist ein Gift.", "That is a poison."),
    ("nl", "en", "Dat is een gift.", "That is a donation."),
]
# What real translators do on a bad day.
BROKEN = [
    ("de", "en", "Nein, das will ich nicht.", "no " * 14),
    ("de", "en", "Mir fehlen die Worte.", ""),
    ("de", "en", "Wir haben lange gewartet und niemand hat uns etwas gesagt.", "We"),
    ("de", "en", "Meine Oma ist gestern gestorben.", "Click here to print the table."),
]
# The loop is the likelier start, so only a search finds the sound translation.
RECOVERABLE = [
    *[("de", "en", "Ich habe solche Angst.", "no " * 14)] * 2,
    ("de", "en", "Ich habe solche Angst.", "I am so afraid."),
]
_BOOK = SOUND + BROKEN + RECOVERABLE
_CODES = {
    "nllb": {"de": "deu_Latn", "nl": "nld_Latn", "en": "eng_Latn", "es": "spa_Latn"},
    "marian": {"en": "eng", "es": "spa"},
    "t5": {"de": "German", "nl": "Dutch", "en": "English", "es": "Spanish"},
}
_LETTERS = "a b c d e f g h i j k l m n o p q r s t u v w x y z"


def encode(family, tokenizer, source, target, text):
    """Return a sentence's input ids, and the token that the output is forced to start with."""
    codes, forced = _CODES.get(family), None
    if family == "nllb":
        tokenizer.src_lang, forced = codes[source], tokenizer.convert_tokens_to_ids(codes[target])
    elif family == "m2m100":
        tokenizer.src_lang, forced = source, tokenizer.get_lang_id(target)
    elif family == "marian":
        text = f">>{codes[target]}<< {text}"
    elif family == "madlad":
        text = f"<2{target}> {text}"
    else:
        text = f"translate {codes[source]} to {codes[target]}: {text}"
    return tokenizer(text)["input_ids"], forced


def load_tokenizer(folder):
    with warnings.catch_warnings(action="ignore"):  # Marian's recommends a package it does not use
        return tf.AutoTokenizer.from_pretrained(folder)


def build(family, folder: Path) -> Path:
    torch.manual_seed(0)
    folder.mkdir()
    tokenizer = _tokenizer(family, folder)
    model = _model(family, tokenizer)
    _teach(family, tokenizer, model)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder


def _pieces(path, texts, **options):
    # With several endings each, whole words become pieces, and sentences are quick to learn.
    endings = [word + ending for word in re.findall(r"\w+", " ".join(texts)) for ending in "jqx"]
    texts = [*texts, *endings, _LETTERS, _LETTERS.upper(), "0 1 2 3 4 5 6 7 8 9 , . ! ? :"]
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts * 3),
            model_writer=file,
            vocab_size=320,
            hard_vocab_limit=False,
            character_coverage=1.0,
            num_threads=1,
            minloglevel=2,
            **options,
        )
    model = sentencepiece.SentencePieceProcessor(str(path))
    return [model.id_to_piece(index) for index in range(3, len(model))]


def _tokenizer(family, folder):
    sources, targets = ([row[column] for row in _BOOK] for column in (2, 3))
    texts = [*sources, *targets, "translate German Dutch to English Spanish:"]
    if family == "marian":
        pieces = _pieces(folder / "source.spm", sources) + _pieces(folder / "target.spm", targets)
        _vocab(folder, ["</s>", "<unk>", *sorted(set(pieces)), ">>eng<<", ">>spa<<", "<pad>"])
        settings = {"tokenizer_class": "MarianTokenizer", "source_lang": "de+nl"}
    elif family in ("nllb", "m2m100"):
        pieces = _pieces(folder / "sentencepiece.bpe.model", texts, model_type="bpe")
        settings = {
            "tokenizer_class": "NllbTokenizer",
            "extra_special_tokens": FAIRSEQ_LANGUAGE_CODES,
        }
        if family == "m2m100":
            _vocab(folder, ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces)])
            settings = {"tokenizer_class": "M2M100Tokenizer"}
    else:
        tags = [f"<2{code}>" for code in ("de", "nl", "en", "es", "zh", "zh_Hant", "translate")]
        ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
        _pieces(
            folder / "spiece.model", texts, user_defined_symbols=tags * (family == "madlad"), **ids
        )
        settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return load_tokenizer(folder)


def _vocab(folder, tokens):
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))


def _model(family, tokenizer):
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    size = len(tokenizer) + 108 * (family == "m2m100")  # its language tokens come after the rest
    shared = {"vocab_size": size, "d_model": 64, "pad_token_id": pad, "eos_token_id": end}
    if family in ("madlad", "t5"):
        layers = {"num_layers": 1, "num_heads": 4, "d_kv": 16, "d_ff": 64, "dropout_rate": 0.0}
        kind = "gated-gelu" if family == "madlad" else "relu"
        config = tf.T5Config(feed_forward_proj=kind, decoder_start_token_id=pad, **shared, **layers)
        return tf.T5ForConditionalGeneration(config)
    shared |= {"dropout": 0.0, "attention_dropout": 0.0, "scale_embedding": True, "init_std": 0.1}
    for side in ("encoder", "decoder"):
        shared |= {f"{side}_layers": 1, f"{side}_attention_heads": 2}
        shared |= {f"{side}_ffn_dim": 64, f"{side}_layerdrop": 0.0}
    if family == "marian":
        own = {"activation_function": "swish", "forced_eos_token_id": end}
        return tf.MarianMTModel(tf.MarianConfig(decoder_start_token_id=pad, **shared, **own))
    return tf.M2M100ForConditionalGeneration(tf.M2M100Config(decoder_start_token_id=end, **shared))


def _teach(family, tokenizer, model):
    inputs, labels = [], []
    for source, target, text, translation in _BOOK:
        ids, forced = encode(family, tokenizer, source, target, text)
        wanted = (
            tokenizer(text_target=translation, add_special_tokens=False)
            if family == "marian"
            else tokenizer(translation, add_special_tokens=False)
        )
        inputs.append(torch.tensor(ids))
        labels.append(
            torch.tensor([forced] * bool(forced) + wanted["input_ids"] + [tokenizer.eos_token_id])
        )
    pad = torch.nn.utils.rnn.pad_sequence
    ids, labels = pad(inputs, True, tokenizer.pad_token_id), pad(labels, True, -100)
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=200)
    for _ in range(200):
        model(ids, attention_mask=ids != tokenizer.pad_token_id, labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
