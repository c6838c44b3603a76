"""Routing, and what becomes of a post whose translation is broken."""

import pytest
from msgspec.structs import replace

from emoglot.errors import ModelError
from emoglot.pipeline.definition import Pipeline, TranslatorSpec
from emoglot.pipeline.items import Prepared, Source
from emoglot.pipeline.stage import Machine
from emoglot.stages import TRANSLATE
from emoglot.translate.engines.choice import load_engine
from emoglot.translate.engines.ct2_translator import CT2Translator
from emoglot.translate.translator import Outcome, Translator
from emoglot.translate.vocabulary import Vocabulary
from tests.translate import tiny

ANGRY, LATE = "Ich bin heute sehr wütend.", "Der Zug kommt wieder zu spät!"


def test_post_is_translated_whole_with_its_marks(stage_of):
    post = f"@bahn {LATE} 😡 Ich warte seit 45 Minuten.\n{ANGRY} #Bahn https://t.co/x1"
    translation = (
        "@bahn The train is late again! 😡 I have been waiting for ages. 45\n"
        "I am very angry today. #Bahn https://t.co/x1"
    )
    assert stage_of()([Source(post)]) == [Prepared("ok", None, "de", translation, None, "cpu int8")]


def test_posts_in_the_target_language_or_without_words_are_left_alone(stage_of):
    posts = ["The train is late again!", "😡😡", "https://t.co/x1 #Bahn", " ", ANGRY]
    results = stage_of()([Source(post) for post in posts] + [Source("😡", "nl", certain=True)])
    assert [r.status for r in results] == ["ok", "ok", "ok", "empty", "ok", "ok"]
    assert [r.translation for r in results] == [*[None] * 4, "I am very angry today.", None]
    assert not any(r.note for r in results if r.status == "ok")


def test_translation_can_be_limited_to_unknown_languages(stage_of):
    sources = [Source("Das ist ein Gift.", "de", True), Source("Dat is een gift.", "nl", True)]
    results = stage_of(only_unknown=True)(sources)
    assert [result.translation for result in results] == [None, "That is a donation."]


def test_language_that_the_translator_lacks_affects_that_post_only(stage_of):
    posts = ["Hoy no quiero hablar con nadie", "Bugün kimseyle konuşmak istemiyorum artık", ANGRY]
    known, unknown, other = stage_of("marian")([Source(post) for post in posts])
    assert (known.status, known.translation) == ("ok", None)
    assert known.note == "The translator cannot read this post's language. The original was scored."
    assert (unknown.status, unknown.language) == ("unsupported_language", "tr")
    assert other.translation == "I am very angry today."


def test_script_that_the_tokenizer_lacks_is_not_sent_to_the_model(stage_of):
    [result] = stage_of("t5")([Source("今天我真的很生气")])
    assert (result.status, result.translation) == ("ok", None)
    assert "cannot read" in result.note


def test_accent_that_the_tokenizer_lacks_does_not_lose_the_letter(stage_of):
    [result] = stage_of()([Source("Dás ist ein Gíft.", "de", True)])
    assert result.translation == "That is a poison."


def test_broken_first_try_is_mended_by_the_second(stage_of):
    assert stage_of()([Source("Ich habe solche Angst.")])[0].translation == "I am so afraid."


@pytest.mark.parametrize("broken", [row[2] for row in tiny.BROKEN[1:3]])
@pytest.mark.parametrize(
    ("known", "status", "ending"),
    [
        (("en", "de"), "ok", "The original was scored."),
        (("en",), "failed", "The classifier does not know this language (de)."),
        (None, "failed", "The classifier does not know this language (de)."),
    ],
)
def test_one_broken_sentence_is_never_scored_as_the_post(broken, known, status, ending, stage_of):
    result, neighbour = stage_of(known=known)([Source(f"{ANGRY} {broken}"), Source(ANGRY)])
    assert (result.status, result.language, result.translation) == (status, "de", None)
    assert result.note.startswith("The translation ")
    assert result.note.endswith(ending)
    assert neighbour.translation == "I am very angry today."


def test_fluent_invention_is_caught_by_its_cosine(check, pipeline_of):
    pipeline = pipeline_of()
    spec = pipeline.definition.translator
    vocabulary = Vocabulary(spec.model, pipeline.paths, "en")
    translate = Translator(spec, vocabulary, load_engine(pipeline, spec, 512, "cpu", 1), check)
    assert translate([("Meine Oma ist gestern gestorben.", "de"), (ANGRY, "de")]) == [
        Outcome(fault="did not mean what the original means"),
        Outcome("I am very angry today.", cosine=pytest.approx(0.95, abs=0.05)),
    ]


def test_repeated_sentence_is_translated_once(stage_of, monkeypatch):
    stage, real, asked = stage_of(), CT2Translator.__call__, []

    def counting(engine, requests, search):
        asked.extend(requests)
        return real(engine, requests, search)

    monkeypatch.setattr(CT2Translator, "__call__", counting)
    stage([Source(f"{ANGRY} {LATE}"), Source(f"@a {ANGRY} 😡")])
    [later] = stage([Source(f"{LATE} " * 500)])
    assert len(asked) == 2
    assert later.translation == " ".join(["The train is late again!"] * 500)


def test_translator_written_into_a_definition_is_checked(pipeline_of):
    pipeline = pipeline_of()

    def load(spec):
        return TRANSLATE.load(
            Pipeline(replace(pipeline.definition, translator=spec), pipeline.paths), Machine()
        )

    with pytest.raises(ModelError, match='a "revision"'):
        load(TranslatorSpec("facebook/m2m100_418M", "en"))
    with pytest.raises(ModelError, match="classifier does not know fr"):
        load(TranslatorSpec("translator", "French"))
