import json
import random

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from emoglot import EmotionClassifier
from emoglot.datasets.overlap import save_seen
from emoglot_cli.main import main
from tests.tiny import LABELS, TEXTS, tiny_pipeline
from tests.training.files import filler, write_csv


@pytest.fixture
def pipeline(tmp_path):
    return tiny_pipeline(tmp_path / "pipeline")


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def test_scores_are_those_of_what_users_get(tmp_path, pipeline):
    rng = random.Random(0)
    texts = [f"{text} {filler(rng)}" for text in TEXTS * 6]
    gold = np.random.default_rng(0).integers(0, 2, (len(texts), len(LABELS)))
    rows = [
        {"text": text, "lang": ("en", "es")[n % 2], **dict(zip(LABELS, gold[n], strict=True))}
        for n, text in enumerate(texts)
    ]
    path = write_csv(tmp_path / "a.csv", rows)
    report = json.loads(evaluate(path, "--pipeline", pipeline, "--json").stdout)

    results = EmotionClassifier(pipeline).predict(texts)
    found = np.array([[label in result.emotions for label in LABELS] for result in results])
    for group, part in [
        (report["overall"], slice(None)),
        (report["groups"]["es"], slice(1, 60, 2)),
    ]:
        expected = f1_score(gold[part], found[part], average=None)
        assert [own["value"] for own in group["f1"].values()] == pytest.approx(expected, abs=1e-4)
        assert group["macro_f1"]["low"] < expected.mean() < group["macro_f1"]["high"]
    assert report["overall"]["mean_pearson"] is None
    assert report["seen_in_training"] is None


def test_a_language_with_two_posts_is_named_and_moves_no_mean(tmp_path, pipeline):
    rng = random.Random(0)
    rows = [
        {"text": f"{text} {filler(rng)}", "lang": language, "label": rng.choice(LABELS)}
        for language in ("en", "es")
        for text in TEXTS * 4
    ]
    few = [
        {"text": result.text, "lang": "de", "label": "|".join(result.emotions)}
        for result in EmotionClassifier(pipeline).predict(TEXTS[:2])
    ]
    paths = write_csv(tmp_path / "a.csv", rows), write_csv(tmp_path / "b.csv", rows + few)
    without, report = (
        json.loads(evaluate(p, "--pipeline", pipeline, "--json").stdout) for p in paths
    )
    assert report["groups"]["de"]["macro_f1"]["value"] == 1
    assert (report["small_groups"], report["mean_of_groups"]["posts"]) == (["de"], 80)
    means = (own["mean_of_groups"]["macro_f1"]["value"] for own in (without, report))
    assert next(means) == next(means)

    table = evaluate(paths[1], "--pipeline", pipeline).stdout
    names = [line.split("|")[1].strip() for line in table.splitlines() if line.startswith("|")]
    assert names[2:] == ["all posts", "en", "es", "mean of these 2"]
    assert "only among all posts: de (2)." in table


def test_the_table_reports_overlap_and_every_post_that_was_not_scored(tmp_path, pipeline):
    save_seen(pipeline, ["What a day"])
    labelled = {
        "WHAT a day https://t.co/x": "joy",
        "a" * 200_001: "joy",
        "new": "fear",
        "b": "love",
    }
    path = write_csv(tmp_path / "a.csv", [{"text": t, "label": v} for t, v in labelled.items()])
    table = evaluate(path, "--pipeline", pipeline, "--by", "file").stdout
    assert "1 of these 3 posts also occur in its training data" in table
    assert "| not seen in training" in table
    assert "no emotion: 1 too_long" in table
    assert "Left out: 1 labelled love" in table


def test_a_label_that_the_pipeline_lacks_is_refused(tmp_path, pipeline):
    result = evaluate(tmp_path / "a.csv", "--pipeline", pipeline, "--labels", "hope")
    assert result.exit_code == 1
    assert "has no label hope" in result.stderr
