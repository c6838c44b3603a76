import msgspec
import numpy as np
import pytest

from emoglot import adapt
from emoglot.corpus import Summary
from emoglot.datasets.cross_fitting import cross_fitted, refuse_training_posts
from emoglot.datasets.overlap import save_seen
from emoglot.errors import InputError
from emoglot.exports import Layout
from emoglot.exports.provenance import full_provenance
from emoglot.exports.pseudonyms import Pseudonyms
from emoglot.facts import facts
from emoglot.resolve import resolve_pipeline
from tests.adapting.coders import coded, noisy
from tests.training.files import scores, write_csv


def provenance_of(folder, pseudonyms=None):
    pipeline = resolve_pipeline(folder)
    given = {"pipeline": pipeline.definition, **facts(pipeline)}
    made = full_provenance(given, Layout.of(pipeline.definition, Summary()), pseudonyms)
    return msgspec.json.decode(msgspec.json.encode(made))


def check(provenance, rows):
    marks = {label: np.array([row[label] for row in rows], float) for label in ("anger", "pride")}
    return cross_fitted(provenance, [row["text"] for row in rows], marks, "check.xlsx")


def test_evaluate_gives_the_posts_that_adapted_it_their_cross_validated_score(tmp_path, base):
    path = write_csv(tmp_path / "a.csv", noisy(100))
    adapted = adapt(path, tmp_path / "mine", pipeline=base)
    report = scores(tmp_path / "mine", path)
    assert report["cross_fitted"] == 100
    for label in adapted.labels:
        assert report["overall"]["f1"][label.label]["value"] == label.f1_after


def test_a_language_models_labels_cannot_be_the_check_but_peoples_can(tmp_path, base):
    path = write_csv(tmp_path / "a.csv", noisy(100))
    adapt(path, tmp_path / "mine", pipeline=base, model_labelled=True)
    provenance = provenance_of(tmp_path / "mine")
    with pytest.raises(InputError, match="people must label the check"):
        check(provenance, noisy(100)[:40])
    assert len(check(provenance, coded(100)).rows) == 100


def test_pseudonymised_results_list_no_post_and_so_cannot_be_checked(tmp_path, base):
    adapt(write_csv(tmp_path / "a.csv", coded(50)), tmp_path / "mine", pipeline=base)
    provenance = provenance_of(tmp_path / "mine", Pseudonyms(b"k" * 32))
    assert "trained_on" not in provenance
    with pytest.raises(InputError, match="not pseudonymised"):
        check(provenance, coded(50))


def test_posts_that_emoglot_train_learned_from_cannot_check_it(base):
    texts = [row["text"] for row in coded(100)]
    save_seen(base, texts[:50])
    refuse_training_posts(provenance_of(base), texts[49:], "check.xlsx")
    with pytest.raises(InputError, match="50 of the 100 posts"):
        refuse_training_posts(provenance_of(base), texts, "check.xlsx")
