import gzip
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from py3langid.langid import visit_counts

from emoglot.languages.features import count_ngrams
from emoglot.languages.identifier import Identifier
from emoglot.languages.ngram_costs import load_table
from emoglot.training.language_counts import count_languages

POSTS = {
    "en": "cant believe they cancelled the show again smh",
    "es": "no puedo creer que otra vez se haya ido la luz",
    "pt": "não acredito que perdi o ônibus de novo",
    "de": "ich kann nicht glauben, dass es schon wieder regnet",
    "ro": "nu pot să cred că iar plouă afară",
    "ru": "не могу поверить, что опять пошёл дождь",
    "uk": "не можу повірити, що знову пішов дощ",
    "hi": "मुझे यकीन नहीं हो रहा कि फिर बारिश हो रही है",
    "id": "aku nggak percaya hari ini hujan lagi",
    "zh": "真不敢相信今天又下雨了",
    "pcm": "abeg wetin dey happen for dis country sef, dem no wan give us light",
    "ha": "gaskiya ina matukar farin ciki da ganin ku yau",
    "sw": "leo nimefurahi sana kukuona rafiki yangu",
    "su": "abdi bungah pisan tiasa patepang sareng anjeun",
    "ti": "ሎሚ መዓልቲ ብጣዕሚ ተሓጒሰ ኣለኹ",
    "am": "ዛሬ በጣም ደስ ብሎኛል እናመሰግናለን",
    "ary": "wach nta mzyan khoya, ana ma3reftch chno ndir daba",
    # These have no counts from posts, and must not be drawn to a language that has.
    "it": "raga non ci credo che piove di nuovo ahahah",
    "fr": "mdr j'en peux plus de cette pluie",
    "tr": "ya yine mi yağmur yağıyor inanamıyorum",
    "ja": "また雨とかマジで信じられない",
    "nl": "ik kan niet geloven dat het alweer regent",
    "ca": "no em puc creure que torni a ploure avui",
    "bg": "не мога да повярвам, че пак вали дъжд",
    "fa": "باورم نمیشه دوباره داره بارون میاد",
    "ar": "لا أصدق أن المطر يهطل مرة أخرى هذا اليوم",
    "ne": "आज फेरि पानी परेको देखेर मलाई दिक्क लाग्यो",
    "tl": "grabe umuulan na naman hindi ako makapaniwala",
}


@pytest.fixture(scope="module")
def identify():
    return Identifier()


def test_posts_are_identified(identify):
    assert [guess.reported for guess in identify(list(POSTS.values()))] == list(POSTS)


@pytest.mark.parametrize(
    "change",
    [
        "RT @the_weather_channel: {} https://example.com/the-best-news-of-the-day".format,
        "@maria@mastodon.social @bob.bsky.social {} nytimes.com/2024/this-is-the-story".format,
        "😂😂 {} ❤️🇺🇸👍🏽 2024 !!!".format,
        "{} #throwbackthursday #photooftheday".format,
    ],
)
def test_marks_do_not_sway_the_guess(identify, change):
    posts = list(POSTS.values())
    assert identify(list(map(change, posts))) == identify(posts)


def test_capitals_and_fancy_letters_do_not_matter(identify):
    assert [guess.reported for guess in identify([p.upper() for p in POSTS.values()])] == list(
        POSTS
    )
    assert identify(["𝓽𝓮 𝓺𝓾𝓲𝓮𝓻𝓸 𝓶𝓾𝓬𝓱𝓸"]) == identify(["te quiero mucho"])


@pytest.mark.parametrize("post", ["😡😡", ":D", "@ana https://t.co/x", "12:30", "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ ᏣᎳᎩ"])
def test_post_without_known_words_has_no_language(identify, post):
    assert identify([post])[0].reported is None


@pytest.mark.parametrize(
    ("post", "hint", "language"),
    [
        ("que triste", "pt", "pt"),
        ("que triste", "es", "es"),
        ("東京最高", "ja", "ja"),
        ("yaar ye bahut accha hai mujhe pasand aaya", "hi", "hi"),
        ("איך בין זייער צופֿרידן הײַנט", "yi", "yi"),
        ("😡", "de", "de"),
        (POSTS["es"], "en", "es"),
        (POSTS["en"], "kw", "en"),
        (POSTS["ary"], "ar", "ary"),
    ],
)
def test_hint_decides_a_doubtful_post_and_not_a_clear_one(identify, post, hint, language):
    assert identify([post], [hint])[0].reported == language


def test_guess_does_not_depend_on_the_batch(identify):
    posts = [*POSTS.values(), "", "ok"] * 10
    assert identify(posts) == [identify([post])[0] for post in posts]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text() | st.sampled_from(list(POSTS.values())), min_size=1, max_size=5))
def test_batch_finds_the_ngrams_that_py3langid_finds(identify, texts):
    automaton, encoded = load_table().automaton, [text.encode() for text in texts]
    features, weights, bounds = count_ngrams(automaton, encoded)
    for text, start, end in zip(encoded, bounds, bounds[1:], strict=False):
        found = zip(features[start:end], np.expm1(weights[start:end]).round(), strict=True)
        assert dict(found) == (visit_counts(*automaton, text) or Counter())
    assert len(identify(texts)) == len(texts)


def test_counts_are_made_from_training_splits_alone(tmp_path):
    for split, name, code in [
        ("train", "esp", "es"),
        ("train", "ary", "ary"),
        ("dev", "deu", "de"),
    ]:
        folder = tmp_path / "brighter" / "track_a" / split
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.csv").write_text(f'id,text\n1,"{POSTS[code]}"\n')
    (tmp_path / "goemotions").mkdir()
    (tmp_path / "goemotions" / "train.tsv").write_text(f"{POSTS['en']}\t0\tid\n")
    (tmp_path / "goemotions" / "labels.txt").write_text("neutral\n")
    (tmp_path / "real-posts").mkdir()
    post = b'{"language": "hi", "text": "kya baat hai"}'
    (tmp_path / "real-posts" / "unlabelled.jsonl.gz").write_bytes(gzip.compress(post))
    count_languages(tmp_path, tmp_path / "counts.npz")
    with np.load(tmp_path / "counts.npz") as counts:
        assert {name for name in counts if counts[name].any()} == {
            "ary-Latn",
            "en",
            "es",
            "hi-Latn",
        }
