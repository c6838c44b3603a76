import random
from datetime import timedelta

import numpy as np
import pytest

from emoglot import Study
from tests.statistics.made import START, table_of

# For each script: letters to make up words from, what goes between words, and a topic's words.
SCRIPTS = {
    "en": ("abcdefghijklmnop", " ", ["parking", "council", "meters"]),
    "zh": ("".join(map(chr, range(0x4E00, 0x4F00))), "", ["停车费", "物业公司", "地下车库"]),
    "ja": ("".join(map(chr, range(0x3042, 0x3090))), "", ["駐車料金", "管理組合", "マンション"]),
}


def made_up(language, count, rng):
    letters, _, _ = SCRIPTS[language]
    words = ["".join(rng.choices(letters, k=rng.randint(2, 5))) for _ in range(400)]
    return [rng.choices(words, [1 / n for n in range(1, 401)], k=12) for _ in range(count)]


@pytest.mark.parametrize("language", SCRIPTS)
def test_a_topic_in_two_percent_of_the_posts_is_found(language):
    rng, (_, space, topic) = random.Random(0), SCRIPTS[language]
    posts, angry = made_up(language, 3000, rng), [n < 60 or rng.random() < 0.2 for n in range(3000)]
    for words in posts[:60]:
        words += rng.sample(topic, 2)
        rng.shuffle(words)
        words.append(" #nofees")
    texts = [space.join(words) for words in posts]
    rows = Study(table_of(np.array(angry)[:, None], texts=texts)).themes().rows
    assert (rows[0]["kind"], set(rows[0]["theme"].split(", "))) == ("cluster", {*topic, "#nofees"})
    assert (rows[0]["texts"], rows[0]["share_elsewhere"]) == (60, 0)
    assert set(rows[0]["examples"]) <= set(texts[:60])
    assert {(row["kind"], row["theme"]) for row in rows[1:]} == {
        ("hashtag", "#nofees"),
        *(("word", word) for word in topic),
    }


def test_a_language_in_which_anger_is_commoner_is_no_theme():
    rng = random.Random(0)
    texts = [" ".join(words) for _ in "ab" for words in made_up("en", 1000, rng)]
    angry = np.array([rng.random() < (0.6 if n < 1000 else 0.1) for n in range(2000)])
    table = table_of(angry[:, None], texts=texts, language=["es"] * 1000 + ["en"] * 1000)
    assert Study(table).themes().rows == []


def test_a_peak_is_found_and_described():
    rng = random.Random(0)
    posts, days = made_up("en", 3000, rng), [n % 30 for n in range(3000)]
    struck = [day in (10, 11) and rng.random() < 0.5 for day in days]
    texts = [" ".join(words + ["strike"] * own) for words, own in zip(posts, struck, strict=True)]
    angry = np.array([own or rng.random() < 0.15 for own in struck])
    study = Study(table_of(angry[:, None], texts=texts, times=[START + timedelta(d) for d in days]))
    peaks = [(row["peak"], row["theme"]) for row in study.themes().rows if row["peak"]]
    assert peaks == [("from 2026-03-12, before 2026-03-14", "strike")]
    rows = study.themes(peak="2026-03-12..2026-03-13").rows
    assert [(row["label"], row["theme"]) for row in rows] == [
        ("anger", "strike"),
        ("(any)", "strike"),
    ]
