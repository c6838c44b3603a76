"""The translate stage with no translator."""

import subprocess
import sys

import pytest

from emoglot.languages.identifier import Identifier
from emoglot.pipeline.items import Prepared, Source
from emoglot.posts import MAX_POST_CHARS
from emoglot.translate.statuses import Prepare

TURKISH = "Bugün kimseyle konuşmak istemiyorum, çok üzgünüm"


@pytest.fixture(scope="module")
def prepare():
    return Prepare(Identifier(), known=["en", "es", "ar"])


@pytest.mark.parametrize("text", ["", " \n\t", "\u200b\ufeff\u00a0", "\u2800\u3164"])
def test_post_with_nothing_visible_is_empty(prepare, text):
    assert prepare([Source(text)]) == [Prepared("empty", "The post has no text.")]


@pytest.mark.parametrize("source", [Source("😡"), Source("😡", "tr"), Source("😡 @a", "tr", True)])
def test_emoji_are_scored_in_any_language(prepare, source):
    assert prepare([source]) == [Prepared("ok", None, source.language)]


def test_limit_on_length_is_exact(prepare):
    longest = ("what a day " * MAX_POST_CHARS)[:MAX_POST_CHARS]
    fits, over = prepare([Source(longest), Source(longest + "!")])
    assert (fits.status, fits.language, over.status) == ("ok", "en", "too_long")
    assert "200,001 characters" in over.note


def test_only_a_confident_guess_refuses_a_post(prepare):
    sure, short, disputed = prepare([Source(TURKISH), Source("çok güzel"), Source(TURKISH, "en")])
    assert (sure.status, sure.language) == ("unsupported_language", "tr")
    assert "(tr)" in sure.note
    assert short == disputed == Prepared("ok", None, "tr")


def test_variety_of_a_known_language_is_scored(prepare):
    assert prepare([Source("واش راك خويا", "arq", certain=True)]) == [Prepared("ok", None, "arq")]


def test_user_s_language_is_obeyed(prepare):
    spanish, turkish = prepare([Source(TURKISH, "es", True), Source("what a day", "tr", True)])
    assert spanish == Prepared("ok", None, "es")
    assert turkish.status == "unsupported_language"


def test_nothing_is_refused_when_coverage_is_unknown():
    assert Prepare(Identifier(), None)([Source(TURKISH)]) == [Prepared("ok", None, "tr")]


def test_stage_loads_no_heavy_library(prepare):
    script = """
import sys
from emoglot.resolve import resolve_pipeline
from emoglot.pipeline.stage import Machine
from emoglot.stages import TRANSLATE
TRANSLATE.load(resolve_pipeline(), Machine())
print(*{"torch", "transformers", "ctranslate2", "scipy", "py3langid"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_post_that_is_either_of_two_unknown_languages_is_refused():
    post = "Abantwana bayadlala ngaphandle, kodwa mina ndifuna ukuhamba ekhaya namhlanje"
    known = ["en", "sw", "rw"]
    assert not Identifier()([post])[0].confident
    assert Prepare(Identifier(known), known)([Source(post)])[0].status == "unsupported_language"


@pytest.mark.parametrize(
    "text",
    ["https://t.co/x1", "@ann @bob.bsky.social", "RT @ann: pic.twitter.com/a, www.example.org/b …"],
)
def test_post_of_only_links_or_mentions_is_empty(prepare, text):
    assert prepare([Source(text)]) == [Prepared("empty", "The post has only links or mentions.")]


@pytest.mark.parametrize("text", ["@ann 😡", "@ann ???", "@ann :(", "https://t.co/x1 #sad", "..."])
def test_any_sign_of_feeling_beside_a_mention_is_scored(prepare, text):
    assert prepare([Source(text)])[0].status == "ok"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("I haaaaaaaate this queueeeee", "en"),
        ("sooooo saaaaaaad todaaaaay", "en"),
        ("estoy muuuuuy trissssteeee", "es"),
        ("ᴛʜɪꜱ ɪꜱ ᴛʜᴇ ʙᴇꜱᴛ ᴅᴀʏ ᴏꜰ ᴍʏ ʟɪꜰᴇ", "en"),
        ("𝐞𝐬𝐭𝐨𝐲 𝐦𝐮𝐲 𝐜𝐨𝐧𝐭𝐞𝐧𝐭𝐚 𝐡𝐨𝐲", "es"),
        ("mujhe bahut darr lag raha hai, ghar mein koi nahi hai", "hi"),
        ("yaar mera dil toot gaya, bahut dukh ho raha hai", "hi"),
        ("kal ki train kitne baje hai, mujhe bhi batana", "hi"),
        ("ana za3lan awi 3ala elli 7asal embare7", "ar"),
        ("ana khayfa ktir, ma ba3ref shu bade a3mel", "ar"),
    ],
)
def test_language_is_found_however_the_post_is_spelled(prepare, text, language):
    assert prepare([Source(text)])[0].language == language
