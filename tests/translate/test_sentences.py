import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emoglot.posts import MAX_POST_CHARS
from emoglot.translate.sentences import join, split

MARKS = [
    "😡",
    "👨‍👩‍👧",
    "🇧🇷",
    "👍🏽",
    "1️⃣",
    "#dia_mau",
    "#खुशी",
    "@ana",
    "@bo@masto.town",
    ":(",
    "<3",
]
MARKS += ["https://t.co/Ab1?x=2", "bo@mail.org", "jajaja", "1.500", "42"]
WORDS = [
    "hola",
    "Día",
    "你好",
    "สวัสดี",
    "नमस्ते",
    ".",
    "!",
    "?",
    "。",
    '"',
    "(",
    ")",
    ",",
    "\n",
    "Dr.",
]


def texts(post, language="en", limit=200):
    return [s.text for s in split(post, language, lambda text: len(text) <= limit) if s.text]


def translated(post, translate, limit=200):
    sentences = split(post, "es", lambda text: len(text) <= limit)
    return join(sentences, {s.text: translate(s.text) for s in sentences})


@pytest.mark.parametrize(
    ("language", "post", "sentences"),
    [
        ("en", "Dr. Li left. so sad!why?\nok", ["Dr. Li left.", "so sad!", "why?", "ok"]),
        ("en", 'He said "Go. Now." I went.', ['He said "Go.', 'Now."', "I went."]),
        ("de", "Am 3. Mai kam z.B. er. Schön", ["Am 3. Mai kam z.B. er.", "Schön"]),
        ("es", "qué día 😡 No puedo más.Adiós", ["qué día", "No puedo más.", "Adiós"]),
        ("zh", "下雨了。我很难过！“为什么？”", ["下雨了。", "我很难过！", "“为什么？”"]),
        ("hi", "मैं खुश हूँ। तुम कहाँ हो?", ["मैं खुश हूँ।", "तुम कहाँ हो?"]),
        ("am", "ሰላም ነው። እንዴት ነህ፧", ["ሰላም ነው።", "እንዴት ነህ፧"]),
        ("ar", "كيف حالك؟ أنا بخير", ["كيف حالك؟", "أنا بخير"]),
    ],
)
def test_sentences_are_found(language, post, sentences):
    assert texts(post, language) == sentences


def test_thai_is_cut_at_its_spaces():
    sentence = "วันนี้ฉันเหนื่อยมากเพราะต้องทำงานทั้งวันและยังไม่ได้กินข้าวเย็นเลย"
    assert texts(" ".join([sentence] * 4), "th") == [sentence] * 4


def test_long_sentence_is_cut_at_a_comma_first():
    assert texts("one two three, four five six seven", limit=25) == [
        "one two three",
        "four five six seven",
    ]


def test_translator_reads_only_words():
    post = "RT @ana: ¡¡Estoy #muy_feliz hoy, @luis, de verdad!!! 😍 jajaja #viernes https://t.co/a"
    assert texts(post, "es") == ["¡¡Estoy muy feliz hoy, de verdad!"]
    assert translated(post, lambda _: "So happy!") == (
        "RT @ana: So happy!!! #muy_feliz @luis 😍 jajaja #viernes https://t.co/a"
    )


@pytest.mark.parametrize(
    "post", ["😡😡", "!!!", "@ana https://t.co/a", "12:30", "#lunes :D", "kkkkk"]
)
def test_post_without_words_has_nothing_to_translate(post):
    assert texts(post) == []


def test_lone_hashtag_at_the_end_is_also_a_word():
    assert texts("estoy #triste") == ["estoy triste"]
    assert translated("estoy #triste", lambda _: "I am sad") == "I am sad #triste"
    assert texts("qué día #lunes #lluvia") == ["qué día"]


def test_shouting_is_translated_calmly_and_shouted_again():
    assert texts("ODIO LOS LUNESSSSS") == ["Odio los luness"]
    assert translated("ODIO LOS LUNES", lambda _: "I hate Mondays") == "I HATE MONDAYS"


@pytest.mark.parametrize(
    ("post", "output", "expected"),
    [
        ("van 1.500 casos", "1,500 cases", "1,500 cases"),
        ("van 1 500 casos", "1,500 cases", "1,500 cases"),
        ("van ٢٥ casos", "25 cases", "25 cases"),
        ("van 250 casos", "25 cases", "25 cases 250"),
        ("quedó 2 a 2", "it ended 2 all", "it ended 2 all 2"),
    ],
)
def test_number_is_added_only_if_it_was_lost(post, output, expected):
    assert translated(post, lambda _: output) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(MARKS + WORDS), max_size=30), st.integers(16, 80))
def test_marks_survive_a_translator_that_drops_everything(parts, limit):
    result = translated(" ".join(parts), lambda _: "x", limit)
    assert all(result.count(mark) >= parts.count(mark) for mark in MARKS)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(MARKS + WORDS)).map("".join), st.integers(4, 40))
def test_no_letter_is_lost_and_every_sentence_fits(post, limit):
    def letters(text):
        folded = unicodedata.normalize("NFKD", text).upper().casefold()
        return {char for char in folded if char.isalnum()}

    assert letters(translated(post, str, limit)) == letters(post)
    assert all(len(text) <= limit for text in texts(post, limit=limit))


@pytest.mark.parametrize(
    "unit", ["ab", "a b ", "好", "a.", "😡", "a😡", "#a", "a@", "1 ", '"a ', "ha", "!a"]
)
def test_longest_post_of_any_one_pattern_is_split(unit):
    post = unit * (MAX_POST_CHARS // len(unit) - 4) + " fin"
    result = translated(post, str)
    assert re.search(r"fin\b", result[-2000:])
