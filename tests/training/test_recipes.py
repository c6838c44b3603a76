"""Each recipe from the command line, and its pipeline through the engine that users get."""

import json

import numpy as np
import pytest
import torch

from emoglot import EmotionClassifier
from emoglot.classify.trained_head import HeadSettings, TrainedHead
from emoglot.pipeline.items import Embedding
from emoglot.training import trainer, ubd
from emoglot.training.output import building
from emoglot.training.probes import Prober, Probes, Vectors
from emoglot.training.recipes import Tuning
from tests.tiny import tiny_model
from tests.training.files import WORDS, emoglot, graded_rows, named_rows, scores, write_csv

OWN = ("--labels", ",".join(WORDS))
QUICK = ("--max-tokens", 64, "--batch-size", 32, *OWN)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def graded(tmp_path):
    return write_csv(tmp_path / "graded.csv", graded_rows(300))


def test_ubd_learns_a_users_labels_and_intensities(tmp_path, encoder, graded):
    out = tmp_path / "out"
    emoglot(
        *("train", "ubd", graded, "-o", out, "--encoder", encoder, *QUICK, "--pooling", "mean"),
        *("--steps", 100, "--learning-rate", 3e-3, "--probe-epochs", 100),
    )
    report = scores(out, write_csv(tmp_path / "new.csv", graded_rows(100, seed=1)))
    assert report["overall"]["macro_f1"]["value"] > 0.9
    assert report["overall"]["mean_pearson"]["value"] > 0.7
    assert scores(out, graded)["seen_in_training"] == 300
    assert "tuned probes" in (out / "README.md").read_text()
    assert not list(tmp_path.glob(".*"))


def test_ubd_resumes_to_the_same_pipeline(tmp_path, encoder, graded, monkeypatch):
    command = ["train", "ubd", graded, "--encoder", encoder, *QUICK, "--steps", 6]
    command += ["--probe-epochs", 3, "--intensity-epochs", 3, "--learning-rate", 1e-2]
    command += ["--pooling", "last_token", "--normalise", "--pca", 8, "-o"]
    emoglot(*command, tmp_path / "unbroken")

    def interrupt(schedule, step, factor=Tuning.factor):
        if step == 4:
            raise KeyboardInterrupt
        return factor(schedule, step)

    with monkeypatch.context() as patch:
        patch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
        patch.setattr(Tuning, "factor", interrupt)
        emoglot(*command, tmp_path / "broken", fails=True)
    assert not (tmp_path / "broken").exists()
    assert list(tmp_path.glob(".broken.training/*/fine-tuning.pt"))
    emoglot(*command, tmp_path / "broken")
    files = [json.loads(p.read_text())["files"] for p in tmp_path.glob("*broken/pipeline.json")]
    assert files[0] == files[1]


def test_probes_after_pca_read_the_original_vectors(tmp_path):
    values = torch.randn(400, 8, generator=torch.Generator().manual_seed(0)) + 20
    values[:, 3] += 10 * (torch.arange(400) % 2)
    data = Vectors(values, (np.arange(400) % 2).astype(np.int8)[:, None])
    probes = Prober(data, data, tmp_path, seed=0, pca=2).presence(epochs=800)
    assert ((probes(values)[..., 0] > 0) == data.levels).mean() > 0.97


def test_each_emotion_reads_the_encoder_that_was_chosen_for_it(tmp_path):
    def round_of(bias):
        probes = Probes(torch.ones(2, 1, 1), torch.full((2, 1), bias))
        return ubd._Round(probes, None, np.zeros(2), np.zeros(2), np.zeros(2))

    tensors = ubd._head([round_of(0.5), round_of(-0.5)], np.array([1, 0]))
    frozen_then_tuned = Embedding(np.array([[2, -1]], np.float16))
    found, levels = TrainedHead(tensors, HeadSettings())([frozen_then_tuned])
    assert found[0] == pytest.approx(torch.tensor([-1.5, 2.5]).sigmoid().tolist())
    assert levels.tolist() == [[0, 1]]


def test_xlm_emo_gives_one_label_and_reports_each_seed(tmp_path, encoder):
    posts = write_csv(tmp_path / "a.csv", named_rows(200) + named_rows(30, 1, "es"))
    out = tmp_path / "out"
    emoglot(
        *("train", "xlm-emo", posts, "-o", out, "--encoder", encoder, *QUICK),
        *("--learning-rate", 1e-2, "--epochs", 10, "--seeds", 2, "--hold-out", "Spanish"),
    )
    results = EmotionClassifier(out).predict([f"abc {word} {word}" for word in WORDS.values()])
    assert [result.emotions for result in results] == [[label] for label in WORDS]
    assert sum(results[0][label] for label in WORDS) == pytest.approx(1, abs=1e-3)
    card = (out / "README.md").read_text()
    assert "held-out es, seed 1" in card
    assert "test, mean of seeds" in card


def test_a_folder_that_holds_files_is_never_overwritten(tmp_path, encoder, graded):
    command = ("train", "ubd", graded, "-o", tmp_path, "--encoder", encoder, *QUICK)
    assert "already exists" in emoglot(*command, fails=True)
    assert graded.exists()


def test_two_runs_cannot_share_a_folder(tmp_path, encoder, graded):
    command = ("train", "ubd", graded, "-o", tmp_path / "out", "--encoder", encoder, *QUICK)
    with building(tmp_path / "out", "another run"):
        assert "Another run" in emoglot(*command, fails=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--labels", "hope,dread"), "with and without dread"),
        ((*OWN, "--max-tokens", 500), "Lower --max-tokens"),
        (("--label-column", "hope"), "--label-map 0=NAME"),
    ],
)
def test_what_cannot_be_trained_is_refused_at_once(tmp_path, encoder, graded, options, message):
    command = ("train", "ubd", graded, "-o", tmp_path / "out", "--encoder", encoder, *options)
    assert message in emoglot(*command, fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["graded.csv"]
