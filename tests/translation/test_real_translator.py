"""google/flan-t5-base, through Postgres, Redis and the three pools."""

import json
import os
import subprocess
import sys

from emoglot import EmotionClassifier

POSTS = [
    "Ich bin heute sehr traurig. Ich habe keine Freunde 😢 #Trauer",
    "Tengo mucho miedo. Faltan 3 días para el examen.",
    "This one is in English already.",
    "😡😡",
    "今天我真的很生气",
]


def test_label_scores_each_translation_as_it_would_an_english_post(tmp_path):
    source, output = tmp_path / "posts.jsonl", tmp_path / "out.jsonl"
    source.write_text("".join(json.dumps({"text": post}) + "\n" for post in POSTS))
    options = ["-o", output, "--translator", "google/flan-t5-base", "--translate-to", "en"]
    subprocess.run(
        [sys.executable, "-m", "emoglot_cli", "label", source, *options],
        env=os.environ | {"EMOGLOT_HOME": str(tmp_path / "home")},
        check=True,
    )
    rows = [json.loads(line) for line in output.read_text().splitlines()]

    assert [row["status"] for row in rows] == ["ok"] * 5
    assert [row["language"] for row in rows] == ["de", "es", "en", None, "zh"]
    german, spanish, *others = (row["translation"] for row in rows)
    assert all(part in german for part in ("sad", "friends", "😢 #Trauer"))
    assert "3" in spanish
    assert others == [None] * 3
    assert "cannot read" in rows[4]["note"]

    classifier = EmotionClassifier()
    for row, alone in zip(rows, classifier.predict([german, spanish], language="en"), strict=False):
        assert all(row[label] == alone[label] for label in classifier.labels)
