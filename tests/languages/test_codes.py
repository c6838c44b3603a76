import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emoglot.errors import InputError
from emoglot.languages.codes import covers, normalise_language, require_language


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("pt", ["pt", "pt-BR", "pt_PT.UTF-8", "POR", " Portuguese ", "ptbr"]),
        ("zh", ["zh-Hant-TW", "zh-cn", "cmn", "chi", "Chinese (Simplified)", "chn"]),
        ("he", ["iw", "heb"]),
        ("id", ["in", "ind"]),
        ("tl", ["tl", "fil", "Tagalog"]),
        ("no", ["nb", "no", "nob"]),
        ("pcm", ["pcm", "Nigerian Pidgin"]),
        ("ary", ["ary", "ary_Arab"]),
        (None, [None, "", "und", "qme", "zxx", "art", "NaN", "NA", "null", "unknown", "xx", "12"]),
    ],
)
def test_every_spelling_gives_one_code(code, spellings):
    assert {normalise_language(spelling) for spelling in spellings} == {code}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.text("abcdeinqxz-_", max_size=7))
def test_any_cell_gives_none_or_a_code_that_is_already_normal(cell):
    code = normalise_language(cell)
    assert code is None or (normalise_language(code) == code and 2 <= len(code) <= 3)


def test_a_name_gives_the_code_that_replaced_its_own():
    assert normalise_language("Adap") == "dz"


def test_unknown_option_is_refused_with_an_example():
    with pytest.raises(InputError, match="such as en, es or pcm"):
        require_language("Elvish")


def test_a_language_covers_its_varieties_and_not_its_neighbours():
    assert covers(["ar"], "arq")
    assert covers(["no"], "nn")
    assert not covers(["arq"], "ar")
    assert not covers(["ms"], "id")
