import json
import shutil

import pytest
from msgspec.structs import replace

from emoglot.errors import InputError, ModelError
from emoglot.pipeline.definition import STAGES, Pipeline, TranslatorSpec
from emoglot.pipeline.items import Passage
from emoglot.pipeline.stage import Machine, by_route
from emoglot.resolve import resolve_pipeline
from emoglot.stages import CLASSIFY, fingerprint
from tests.tiny import TEXTS, tiny_pipeline


@pytest.fixture
def folder(tmp_path):
    return tiny_pipeline(tmp_path / "tiny")


def changed_stages(first, second):
    return [stage for stage in STAGES if fingerprint(first, stage) != fingerprint(second, stage)]


def edit(folder, **changes):
    path = folder / "pipeline.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_fingerprints_change_from_the_stage_that_changed_onwards(folder, tmp_path):
    base = resolve_pipeline(folder).definition
    new_head = resolve_pipeline(tiny_pipeline(tmp_path / "other", head_seed=1)).definition
    assert changed_stages(base, replace(base, name="renamed")) == []
    assert changed_stages(base, new_head) == ["classify"]
    for change in ({"preprocessing": "xlm-emo"}, {"max_tokens": 32}, {"pooling": "cls"}):
        other = replace(base, encoder=replace(base.encoder, **change))
        assert changed_stages(base, other) == ["embed", "classify"]
    for change in ({"translator": TranslatorSpec("a/b", "es", "0" * 40)}, {"languages": ("en",)}):
        assert changed_stages(base, replace(base, **change)) == list(STAGES)


@pytest.mark.parametrize(
    ("name", "stages"),
    [("head.safetensors", ["classify"]), ("encoder/tokenizer.json", ["embed", "classify"])],
)
def test_swapped_file_changes_the_fingerprint(folder, name, stages):
    before = resolve_pipeline(folder).definition
    with (folder / name).open("ab") as file:
        file.write(b" ")
    assert changed_stages(before, resolve_pipeline(folder).definition) == stages


def test_pipeline_runs_from_a_copy_of_its_files(folder, tmp_path, score):
    expected, definition = score(folder, TEXTS), resolve_pipeline(folder).definition
    moved = shutil.move(folder, tmp_path / "elsewhere")
    assert score(Pipeline(definition, {n: moved / n for n in definition.files}), TEXTS) == expected
    assert len({tuple(row.scores) for row in expected}) == len(TEXTS)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2, "novelty": 1}, "has format 2"),
        ({"lables": []}, "unknown field `lables`"),
        ({"files": {}}, "List each under"),
        ({"files": {"../head.safetensors": ""}}, "outside the pipeline's folder"),
    ],
)
def test_broken_definition_is_explained(folder, changes, message):
    edit(folder, **changes)
    with pytest.raises(ModelError, match=message):
        resolve_pipeline(folder)


def test_missing_or_damaged_head_is_a_model_error(folder):
    (folder / "head.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="head of the pipeline tiny cannot be loaded"):
        CLASSIFY.load(resolve_pipeline(folder), Machine())
    (folder / "head.safetensors").unlink()
    with pytest.raises(ModelError, match=r"head\.safetensors cannot be read"):
        resolve_pipeline(folder)


def test_head_that_does_not_fit_stops_the_job(folder, score):
    edit(folder, encoder={"model": {"name": "encoder"}, "pooling": "cls", "max_tokens": 64})
    with pytest.raises(ModelError, match="reads 64 numbers a post, but its encoder gives 32"):
        score(folder, TEXTS)
    edit(folder, labels=["joy"])
    with pytest.raises(ModelError, match="6 scores for 1 labels"):
        score(folder, TEXTS)


def test_name_that_is_nothing_is_explained(tmp_path):
    for name, message in [
        ("defualt", "Name one of default, fast, accurate, xlm-emo, ubd"),
        (str(tmp_path), "neither pipeline.json nor config.json"),
        (str(tmp_path / "absent"), "is not a folder"),
    ]:
        with pytest.raises(ModelError, match=message):
            resolve_pipeline(name)


def test_folder_named_like_a_preset_is_not_passed_over(tmp_path, monkeypatch):
    tiny_pipeline(tmp_path / "default")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelError, match=r"Write \./default"):
        resolve_pipeline("default")
    assert resolve_pipeline("./default").definition.name == "tiny"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"translate_to": "en"}, "--translator"),
        ({"translate_only_unknown": True}, "--translator"),
        ({"translator": "./any"}, "--translate-to"),
        ({"translator": "./any", "translate_to": "fr"}, "does not know the language fr"),
    ],
)
def test_incomplete_translation_options_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        resolve_pipeline(tiny_pipeline(tmp_path, languages=("en",)), **options)


def test_languages_that_share_a_route_share_its_models(tmp_path):
    pipeline = resolve_pipeline(tiny_pipeline(tmp_path))
    main = pipeline.definition.all_routes()[None]
    other = replace(main, encoder=replace(main.encoder, max_tokens=32))
    routes = {"de": other, "es": main, "fr": other}
    loaded = []

    def load(route):
        loaded.append(route)
        return lambda passages: [(text, route.encoder.max_tokens) for text, _ in passages]

    run = by_route(replace(pipeline.definition, routes=routes), load)
    outputs = run([Passage(code, code) for code in ("fr", "it", *routes)])
    assert loaded == [main, other]
    assert outputs == [("fr", 32), ("it", 64), ("de", 32), ("es", 64), ("fr", 32)]
