"""Each recipe from the command line, and its pipeline through the engine that users get."""

import itertools
import json
import random

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from emoglot import EmotionClassifier
from emoglot.classify.trained_head import HeadSettings, TrainedHead, save_head
from emoglot.pipeline.embedding import Embedding
from emoglot.resolve import resolve_pipeline
from emoglot.training import loop, ubd
from emoglot.training.default.data import LABELS
from emoglot.training.output import building
from emoglot.training.probes import Prober, Probes, Vectors
from emoglot_cli.main import main
from tests.tiny import tiny_model
from tests.training.files import WORDS, graded_rows, named_rows, write_csv

# What every text of a language says, then a word for each emotion.
FEELINGS = {
    "rus": ("это было", "возмутительно", "противно", "страшно", "радостно", "грустно", "внезапно"),
    "som": ("ayaan dareemayaa", "xanaaq", "karaahiyo", "cabsi", "farxad", "murugo", "yaab"),
    "esp": ("es lo que siento", "rabia", "asco", "miedo", "gozo", "tristeza", "sorpresa"),
}
OWN = ("--labels", ",".join(WORDS))
QUICK = ("--max-tokens", 64, "--batch-size", 32, *OWN)


def emoglot(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def scores(pipeline, *paths):
    return json.loads(emoglot("evaluate", *paths, "--pipeline", pipeline, "--json"))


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

    def interrupt(schedule, step, factor=loop.RateSchedule.factor):
        if step == 4:
            raise KeyboardInterrupt
        return factor(schedule, step)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop.RateSchedule, "factor", interrupt)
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
    save_head(tmp_path / "head", tensors, HeadSettings())
    frozen_then_tuned = Embedding(np.array([[2, -1]], np.float16), np.zeros(0, np.int32))
    found, levels = TrainedHead(tmp_path / "head")([frozen_then_tuned], [None])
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


@pytest.fixture
def data(tmp_path):
    rng = random.Random(0)
    parts = ("track_a/train", "track_a/dev", "track_b/train", "track_b/dev")
    for part, (language, (opening, *words)) in itertools.product(parts, FEELINGS.items()):
        rng.seed(part.split("/")[1])
        rows = []
        for label in rng.choices(LABELS, k=120):
            level = rng.randint(1, 3)
            marks = {own: (own == label) * (level if "_b" in part else 1) for own in LABELS}
            text = f"{words[LABELS.index(label)]} {opening} {rng.randrange(1000)}"
            rows.append({"text": text, **marks})
        (tmp_path / "brighter" / part).mkdir(parents=True, exist_ok=True)
        write_csv(tmp_path / "brighter" / part / f"{language}.csv", rows)
    files = {"goemotions/labels.txt": "joy\nneutral\n"}
    files |= {f"goemotions/{part}.tsv": "so glad\t0\ta\na cup\t1\tb\n" for part in ("train", "dev")}
    references = ["deu", "spa", "fra", "hin", "ind", "ita", "por-BR", "ron", "rus", "ukr"]
    for name in ["src.eng", *(f"ref.{code}" for code in references)]:
        files[f"ntrex/newstest2019-{name}.txt"] = "The shop opens at nine.\r\n"
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    return tmp_path


def train_default(data, encoder, *options, **checks):
    encoders = ("--encoder", encoder, "--accurate-encoder", encoder, "--max-tokens", 32)
    return emoglot("train", "default", data, "-o", data / "out", *encoders, *options, **checks)


def test_default_recipe_builds_the_shipped_pipelines_from_a_data_folder(data, encoder):
    train_default(data, encoder)
    cases = ("pipeline", "rus"), ("pipeline", "som"), ("fast", "rus"), ("accurate", "esp")
    for name, language in cases:
        report = scores(data / f"out/{name}.json", data / f"brighter/track_b/dev/{language}.csv")
        # Spanish has no bag, and the encoder's weights are random. Guessing scores under 0.3.
        assert report["overall"]["macro_f1"]["value"] > (0.45 if language == "esp" else 0.8)
        assert report["overall"]["mean_pearson"]["value"] > 0.4
    routes = resolve_pipeline(data / "out/accurate.json").definition.all_routes()
    assert len({routes[language].encoder for language in (None, "ru", "so")}) == 3


def test_a_language_that_is_left_out_shapes_nothing(data, encoder):
    options = ("--without", "Russian", "--without", "so", "--no-variants")
    train_default(data, encoder, *options)
    first = resolve_pipeline(data / "out").definition
    (data / "out").rename(data / "first")
    for path in [*data.rglob("rus.csv"), *data.rglob("som.csv")]:
        path.unlink()
    (data / "ntrex/newstest2019-ref.rus.txt").write_text("Другой текст.")
    train_default(data, encoder, *options)
    assert resolve_pipeline(data / "out").definition == first


def test_default_recipe_names_a_missing_file(data, encoder):
    (data / "goemotions/labels.txt").unlink()
    assert "labels.txt is missing" in train_default(data, encoder, fails=True)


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
