import csv
import shlex

import pytest
from click.testing import CliRunner

from emoglot.errors import ModelError
from emoglot.hub import licences
from emoglot.resolve import resolve_pipeline
from emoglot_cli.commands.train import train
from tests.tiny import LABELS, TEXTS, tiny_classifier
from tests.translate.tiny import build


def test_only_needed_files_are_downloaded_and_only_once(hub, tmp_path, score, capfd):
    hub.models["lab/feelings"] = folder = tiny_classifier(tmp_path / "model")
    for name in ("pytorch_model.bin", "tf_model.h5", "modeling_own.py", "optimizer.pt"):
        (folder / name).write_text("not needed")

    pipeline = resolve_pipeline("lab/feelings")
    assert pipeline.definition.encoder.model.revision == hub.commit
    assert set(hub.downloads) == {"config.json", "tokenizer.json", "tokenizer_config.json"}
    hub.downloads.clear()
    assert score("lab/feelings", TEXTS) == score(folder, TEXTS)
    assert set(hub.downloads) == {"model.safetensors"}
    assert capfd.readouterr() == ("", "")

    hub.commit, hub.requests = "b" * 40, []
    assert resolve_pipeline("lab/feelings") == pipeline
    assert hub.requests == []
    assert resolve_pipeline(f"lab/feelings@{hub.commit}") != pipeline


def test_model_that_the_hub_lacks_is_explained(hub):
    with pytest.raises(ModelError, match=r"lab/absent is neither a folder.*404"):
        resolve_pipeline("lab/absent")


def test_xlm_emo_shows_its_licence_once_and_masks_mentions_and_links(hub, tmp_path, score, capsys):
    labels = ("anger", "fear", "joy", "sadness")
    hub.models[licences.XLM_EMO] = folder = tiny_classifier(tmp_path / "m", "xlm-roberta", labels)
    assert resolve_pipeline("xlm-emo").definition.labels == labels
    assert "Its licence: toy-1.0" in capsys.readouterr().err
    assert score("xlm-emo", ["@ana so good https://t.co/1"]) == score(
        folder, ["@user so good http"]
    )
    assert capsys.readouterr().err == ""


def write_brighter(folder):
    for split in ("train", "dev"):
        (folder / split).mkdir()
        for name in ("eng", "pcm", "deu", "esp"):
            labels = [label for label in LABELS if (name, label) != ("eng", "disgust")]
            rows = [
                [f"{name}{i}", f"{text} {name} {split}", *((i + j) % 2 for j in range(len(labels)))]
                for i, text in enumerate(TEXTS)
            ]
            with (folder / split / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([["id", "text", *labels], *rows])


def test_ubd_names_the_command_that_fits_it_then_routes_by_language(
    hub, tmp_path, monkeypatch, score, capsys
):
    for seed, (language, kind) in enumerate(
        {"en": "roberta", "de": "xlm-roberta", "es": "roberta"}.items()
    ):
        folder = tiny_classifier(tmp_path / language, kind, seed=seed, max_position_embeddings=130)
        hub.models[licences.UBD_ENCODERS[language]] = folder
    hub.models[licences.UBD_TRANSLATOR] = build("nllb", tmp_path / "nllb")
    write_brighter(tmp_path)
    monkeypatch.chdir(tmp_path)

    with pytest.raises(ModelError, match="published no heads") as refusal:
        resolve_pipeline("ubd")
    for command in str(refusal.value).split("\n\n")[1].split("&&"):
        quick = ["--steps", "1", "--batch-size", "4", "--probe-epochs", "2"]
        done = CliRunner().invoke(train, shlex.split(command)[2:] + quick, catch_exceptions=False)
        assert done.exit_code == 0, done.output
    assert "non-commercial" in done.stderr

    definition = resolve_pipeline("ubd").definition
    assert "non-commercial" in capsys.readouterr().err
    translator = definition.translator
    assert (translator.name, translator.target) == (licences.UBD_TRANSLATOR, "es")
    assert translator.only_unknown
    assert (definition.labels, definition.languages) == (LABELS, ("en", "de", "es"))
    for language, fitted in [("en", "en"), ("de", "de"), ("es", "es"), (None, "es")]:
        assert score("ubd", TEXTS, language) == score(tmp_path / "my home" / "ubd" / fitted, TEXTS)
    assert score("ubd", TEXTS, "en") != score("ubd", TEXTS, "de")
