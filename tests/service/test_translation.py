"""google/flan-t5-base, through Postgres, Redis and the three pools."""

import json

from emoglot import EmotionClassifier
from tests.reports.test_report import numbers

POSTS = [
    "Ich bin heute sehr traurig. Ich habe keine Freunde 😢 #Trauer",
    "Tengo mucho miedo. Faltan 3 días para el examen.",
    "This one is in English already.",
    "😡😡",
    "今天我真的很生气",
]


def test_label_scores_each_translation_as_it_would_an_english_post(machine, tmp_path):
    source, output = tmp_path / "posts.jsonl", tmp_path / "out.jsonl"
    source.write_text("".join(json.dumps({"text": post}) + "\n" for post in POSTS))
    options = ["-o", output, "--translator", "google/flan-t5-base", "--translate-to", "en"]
    machine.run("label", source, *options, "--report", tmp_path / "report.html")
    rows = [json.loads(line) for line in output.read_text().splitlines()]

    assert [row["status"] for row in rows] == ["ok"] * 5
    assert [row["language"] for row in rows] == ["de", "es", "en", None, "zh"]
    german, spanish, *others = (row["translation"] for row in rows)
    assert all(part in german for part in ("sad", "friends", "😢 #Trauer"))
    assert "3" in spanish
    assert others == [None] * 3
    assert "cannot read" in rows[4]["note"]

    page = (tmp_path / "report.html").read_text()
    assert sum(int(row["posts"]) for row in numbers(page, "cosines")) == 2
    assert "with google/flan-t5-base (revision" in page
    assert "Faltan 3 días" in page.partition("<h2>Translations")[2]

    classifier = EmotionClassifier()
    for row, alone in zip(rows, classifier.predict([german, spanish], language="en"), strict=False):
        assert all(abs(row[label] - alone[label]) < 2e-4 for label in classifier.labels)
