"""Small labelled files that a tiny encoder can learn: each label has a word of its own."""

import csv
import json
import random

from click.testing import CliRunner

from emoglot_cli.main import main

WORDS = {"hope": "zzzz", "worry": "qqqq", "pride": "jjjj"}


def filler(rng):
    return "".join(rng.choices("abcdefg", k=4))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def graded_rows(count, seed=0):
    """A label's level is how often its word is there."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        levels = {label: rng.choice([0, 0, 1, 3]) for label in WORDS}
        words = [WORDS[label] for label, level in levels.items() for _ in range(level)]
        rows.append({"text": " ".join([filler(rng), *words]), **levels})
    return rows


def named_rows(count, seed=0, language="en"):
    rng = random.Random(seed)
    return [
        {"text": f"{filler(rng)} {WORDS[label]} {WORDS[label]}", "label": label, "lang": language}
        for label in rng.choices(list(WORDS), k=count)
    ]


def emoglot(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def scores(pipeline, *paths):
    return json.loads(emoglot("evaluate", *paths, "--pipeline", pipeline, "--json"))
