import json
import random
import shutil
import subprocess
import sys

import pytest
from msgspec.structs import replace

from emoglot import EmotionClassifier, adapt
from emoglot.errors import InputError, ModelError
from emoglot.facts import facts
from emoglot.pipeline.definition import Route, write_definition
from emoglot.resolve import resolve_pipeline
from emoglot.stages import fingerprint
from tests.adapting.coders import accuracy, coded
from tests.tiny import LABELS, tiny_classifier
from tests.training.files import emoglot, write_csv

FRESH = coded(200, seed=1)


def predict(pipeline, rows=FRESH, **options):
    return EmotionClassifier(pipeline).predict([row["text"] for row in rows], **options)


def outcomes(adapted):
    return {label.label: label.outcome for label in adapted.labels}


@pytest.fixture
def adapting(tmp_path, base):
    def run(rows, **options):
        path = write_csv(tmp_path / "labels.csv", rows)
        return adapt(path, tmp_path / "mine", **{"pipeline": base} | options)

    return run


def test_it_improves_a_label_learns_a_new_one_and_changes_nothing_else(tmp_path, base):
    path = write_csv(tmp_path / "labels.csv", coded(200))
    printed = emoglot("adapt", path, "-o", tmp_path / "mine", "--pipeline", base)
    assert "adapted" in printed
    assert printed.strip() in (tmp_path / "mine" / "README.md").read_text()

    before, after = predict(base), predict(tmp_path / "mine")
    assert accuracy(before, FRESH, "anger") < 0.8
    assert min(accuracy(after, FRESH, "anger"), accuracy(after, FRESH, "pride")) > 0.95
    for old, new in zip(before, after, strict=True):
        assert new.keys() - old.keys() == {"pride", "has_pride"}
        assert {key for key in old if old[key] != new[key]} <= {
            *("anger", "anger_intensity", "emotions", "has_anger", "has_neutral")
        }
        assert set(old.emotions) - {"anger"} == set(new.emotions) - {"anger"}
        assert new.anger_intensity == ("anger" in new.emotions) * max(old.anger_intensity, 1)


@pytest.mark.parametrize("name", ["default", "fast"])
def test_a_shipped_pipeline_learns_a_label_and_keeps_all_of_its_own(tmp_path, name):
    words = {"travel": "on the night train to Lisbon"}
    rows, fresh = coded(60, 0, words), coded(30, 1, words)
    adapt(write_csv(tmp_path / "a.csv", rows), tmp_path / "mine", pipeline=name)
    after = predict(tmp_path / "mine", fresh)
    assert accuracy(after, fresh, "travel") > 0.9
    for old, new in zip(predict(name, fresh), after, strict=True):
        assert old.items() < new.items()


def test_the_stated_thresholds_are_those_applied(tmp_path, adapting):
    adapting(coded(200))
    stated = facts(resolve_pipeline(tmp_path / "mine"))["thresholds"]["*"]
    assert stated["anger"] != stated["joy"] == 0.5
    for result in predict(tmp_path / "mine"):
        assert ("anger" in result.emotions) == (result.anger >= stated["anger"])


def test_hope_is_adapted_in_place(tmp_path, adapting):
    words = {"Hope": "qqqq"}
    assert outcomes(adapting(coded(200, words=words))) == {"hope": "adapted"}
    fresh = coded(100, 1, {"hope": "qqqq"})
    assert accuracy(predict(tmp_path / "mine", fresh), fresh, "hope") > 0.95


def test_labels_that_it_cannot_improve_stay_exactly_as_they_were(tmp_path, base, adapting):
    rows, rng = coded(200), random.Random(0)
    for n, (row, result) in enumerate(zip(rows, predict(base, rows), strict=True)):
        row["anger"] = int("anger" in result.emotions)
        row["joy"], row["pride"] = rng.choices([0, 1], k=2)
        row["fear"] = int(n < 3)
    adapted = adapting(rows)
    assert outcomes(adapted) == {
        "anger": "kept",
        "fear": "kept",
        "joy": "kept",
        "pride": "left_out",
    }
    assert predict(tmp_path / "mine") == predict(base)


def test_copies_of_a_post_do_not_vouch_for_each_other(adapting):
    rng = random.Random(0)
    rows = [row | {"pride": rng.choice([0, 1])} for row in coded(60)]
    copies = [row | {"text": f"RT @user{n}: {row['text']}"} for row in rows for n in range(8)]
    adapted = adapting(copies)
    assert (adapted.posts, outcomes(adapted)["pride"]) == (60, "left_out")


def test_the_folder_needs_nothing_of_the_pipeline_that_it_started_from(tmp_path, base, adapting):
    adapting(coded(100))
    expected = predict(tmp_path / "mine")
    shutil.rmtree(base)
    assert predict((tmp_path / "mine").rename(tmp_path / "moved")) == expected


def test_only_the_last_stage_gets_a_new_fingerprint(tmp_path, base, adapting):
    adapting(coded(100))
    adapt(write_csv(tmp_path / "b.csv", coded(100, 2)), tmp_path / "other", pipeline=base)
    definitions = [resolve_pipeline(tmp_path / n).definition for n in ("base", "mine", "other")]
    assert len({fingerprint(own, "embed") for own in definitions}) == 1
    assert len({fingerprint(own) for own in definitions}) == 3


def test_each_encoder_of_a_pipeline_gets_weights_of_its_own(tmp_path, base):
    definition = resolve_pipeline(base).definition
    other = Route(replace(definition.encoder, max_tokens=48), definition.head)
    write_definition(base, replace(definition, routes={"de": other}))
    swapped = {"anger": "jjjj", "pride": "zzzz"}
    rows = [row | {"lang": "en"} for row in coded(150)]
    rows += [row | {"lang": "de"} for row in coded(150, 3, swapped)]
    adapt(write_csv(tmp_path / "a.csv", rows), tmp_path / "mine", pipeline=base)
    for language, fresh in ("en", FRESH), ("de", coded(100, 1, swapped)):
        results = predict(tmp_path / "mine", fresh, language=language)
        assert accuracy(results, fresh, "pride") > 0.85


def test_posts_that_cannot_be_scored_are_counted(adapting):
    rows = [*coded(50), {"text": "a" * 200_001, "anger": 1, "pride": 0}]
    adapted = adapting([*rows, {"text": "not read yet", "anger": "", "pride": ""}])
    assert (adapted.posts, adapted.left_out) == (50, {"too long": 1, "unlabelled": 1})


def test_a_language_models_labels_are_recorded(tmp_path, adapting):
    assert "a language model's labels" in str(adapting(coded(50), model_labelled=True))
    stored = json.loads((tmp_path / "mine" / "pipeline.json").read_text())["adaptation"]
    assert (stored["model_labelled"], stored["base"], stored["posts"]) == (True, "tiny", 50)


def test_what_cannot_be_adapted_is_refused_and_leaves_nothing(tmp_path, base, adapting):
    with pytest.raises(InputError, match="at least 20 different"):
        adapting(coded(10) * 3)
    with pytest.raises(InputError, match="exactly one label"):
        adapting(coded(50), pipeline=tiny_classifier(tmp_path / "exclusive"))
    assert {path.name for path in tmp_path.iterdir()} == {"base", "exclusive", "labels.csv"}
    adapting(coded(50))
    with pytest.raises(InputError, match="already exists"):
        adapting(coded(50))
    with pytest.raises(InputError, match="Start from tiny again"):
        adapt(tmp_path / "labels.csv", tmp_path / "again", pipeline=tmp_path / "mine")
    with pytest.raises(ModelError, match="cannot be renamed"):
        resolve_pipeline(f"{tmp_path / 'mine'}#{','.join(reversed(LABELS))}")


def test_it_imports_no_torch(tmp_path, base):
    predict(base)  # converts the encoder
    path = write_csv(tmp_path / "labels.csv", coded(50))
    script = f"""import sys, emoglot
emoglot.adapt({str(path)!r}, {str(tmp_path / "mine")!r}, pipeline={str(base)!r}, device="cpu")
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
