import pytest

from emoglot.translate.checks import Pair, fault_of_form

SOURCE = "No quiero volver a verte nunca más en mi vida."


@pytest.mark.parametrize(
    ("translation", "fault"),
    [
        ("I never want to see you again in my life.", None),
        (None, "did not come to an end"),
        (" ... ", "was empty"),
        ("I never never never never never want to see you.", "repeated itself"),
        (
            "I do not want to, I do not want to, I do not want to, I do not want to",
            "repeated itself",
        ),
        ("No.", "was far shorter than the original"),
        (
            SOURCE + " The committee shall adopt its own rules of procedure by a simple majority.",
            "was far longer than the original",
        ),
    ],
)
def test_faults_of_form(translation, fault):
    assert fault_of_form(SOURCE, translation) == fault


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("no no no no no no", "no no no no no no"),
        ("我爱你我爱你我爱你我爱你", "I love you I love you I love you I love you"),
        ("没想到他会当众道歉", "I never expected that he would apologise in front of everyone"),
        ("Ja", "Yes, indeed"),
    ],
)
def test_repetition_and_length_are_judged_against_the_source(source, translation):
    assert fault_of_form(source, translation) is None


def test_copy_and_change_of_meaning_are_caught(check):
    outputs = ["I never want to see you again.", SOURCE, "The museum opens its new wing in May."]
    assert [fault for fault, _ in check([Pair("es", SOURCE, output) for output in outputs])] == [
        None,
        "was still in the original language",
        "did not mean what the original means",
    ]


def test_meaning_is_not_judged_in_a_language_that_the_encoder_lacks(check):
    source, translation = "Ina jin tsoron karnuka sosai", "I am very afraid of dogs"
    assert check.cosines([source], [translation])[0] < 0.3
    assert check([Pair("ha", source, translation)]) == [(None, None)]
