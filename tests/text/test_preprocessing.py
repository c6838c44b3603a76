import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emoglot.text.marks import ADDRESS, without_addresses
from emoglot.text.preprocessing import preprocess

ADDRESS_PARTS = [*" @＠#/.:=…\na好", "RT ", "www", "https://", "did:plc:", "com", "u/", "##URL##"]
ADDRESS_PARTS += ["[NAME]", "<user>"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ann_1: so good https://t.co/Ab1?x=1", "so good"),
        ("@ann@example.social @bob.bsky.social u/cy hello", "hello"),
        ("write to ann@example.org", "write to ann@example.org"),
        ("看这个https://example.org/a真好", "看这个 真好"),
        ("@<username> fine ##URL##", "fine"),
        ("I AM SO ANGRY", "I am so angry"),
        ("#NotHappy #so_sad", "Not Happy so sad"),
        ("tom &amp; jerry &notes", "tom & jerry &notes"),
        ("nooooooo!!!!!! 1000000", "nooo!!! 1000000"),
        ("no🤬🤬🤬 ❤️ 👍🏽", "no 😡 angry 😍 love 👍"),
    ],
)
def test_emoglot_scheme(text, expected):
    assert preprocess(text, "emoglot") == expected


def test_xlm_emo_scheme_replaces_mentions_and_links_and_nothing_else():
    assert preprocess("@Ann WOW https://t.co/x 😡", "xlm-emo") == "@user WOW http 😡"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text())
def test_a_mention_or_a_link_changes_nothing(text):
    assert preprocess(f"{text} @ann https://example.org/a", "emoglot") == preprocess(
        f"{text} ", "emoglot"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#sohappy #soscared #worstdayever", "so happy so scared worst day ever"),
        ("#quetristeza #NotHappy #so_sad", "que tristeza Not Happy so sad"),
        ("#heartbroken #puigdemont #covid19", "heartbroken puigdemont covid19"),
        ("sooooo goooood, I haaaate queueeeees", "so good, I hate queues"),
        ("kkkkk Schifffahrt 1000000", "kkk Schifffahrt 1000000"),
        ("ᴠᴇʀʏ 𝐬𝐚𝐝 ｔｏｄａｙ", "very sad today"),
        ("RT @ann: <user> ok|LBR|example.org/a <url>", "ok"),
    ],
)
def test_posts_scheme_spells_plainly(text, expected):
    assert preprocess(text, "posts") == expected


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(ADDRESS_PARTS)).map("".join))
def test_searching_word_by_word_finds_every_address(text):
    assert without_addresses(f"{text} @ann") == ADDRESS.sub(" ", f"{text} @ann")
