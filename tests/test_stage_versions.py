"""Stored results are reused while a stage's version stays, so its output must stay too.

After raising a version, record the new output with `python -m tests.test_stage_versions`.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

from emoglot.classify.bag import Bag, hash_ngrams, save_bags
from emoglot.classify.trained_head import HeadSettings, read_head, save_head
from emoglot.pipeline.definition import SideHead
from emoglot.pipeline.items import Embedding, Passage, Source
from emoglot.pipeline.stage import Machine
from emoglot.resolve import resolve_pipeline
from emoglot.stages import BY_NAME, CLASSIFY, EMBED, TRANSLATE
from emoglot.text.preprocessing import SCHEMES
from emoglot.translate.checks import fault_of_form
from emoglot.translate.sentences import split
from tests.tiny import TEXTS, WIDTH, tiny_pipeline

RECORD = Path(__file__).with_name("stage_outputs.json")
POSTS = [
    *TEXTS,
    " \u200b",
    "@ann https://t.co/x",
    "RT @ann_1: SO GOOD!!!!! #BestDayEver #sohappy 😂😂 www.example.org/a u/bob",
    "ᴠᴇʀʏ 𝐬𝐚𝐝 todaaaaay &amp; <user> ann@example.org",
    "Bugün kimseyle konuşmak istemiyorum artık",
    "mujhe bahut darr lag raha hai",
    "今天我真的很生气。明天再说吧！",
    "The bus is late. It rains. We wait and wait. Nobody tells us anything! I am so cross.",
]
# Other CPUs round int8 a little differently.
TOLERANCES = {"translate": 0, "embed": 0.05, "classify": 0.001}


def translate_outputs(folder):
    pipeline = resolve_pipeline(tiny_pipeline(folder, languages=("en", "es", "de", "zh")))
    sources = [Source(post, hint) for hint in (None, "es") for post in POSTS]
    statuses = [own[:3] for own in TRANSLATE.load(pipeline, Machine("cpu", 1))(sources)]
    sentences = [split(post, "en", lambda text: len(text) < 40) for post in POSTS]
    faults = [fault_of_form(POSTS[0], post) for post in POSTS]
    return [statuses, sentences, faults], []


def embed_outputs(folder):
    embeddings = []
    for scheme in SCHEMES:
        path = tiny_pipeline(folder) / "pipeline.json"
        path.write_text(path.read_text().replace('"none"', f'"{scheme}"'))
        embed = EMBED.load(resolve_pipeline(folder), Machine("cpu", 1))
        embeddings += embed([Passage(post) for post in POSTS[8:]])
    return [e.tokens for e in embeddings], [e.vectors[:, ::WIDTH].tolist() for e in embeddings]


def classify_outputs(folder):
    side_heads = SideHead("mood", ("low", "neutral"), "softmax"), SideHead("x", ("y",), "sigmoid")
    tiny_pipeline(folder, side_heads=side_heads)
    random, (parts, _) = np.random.default_rng(0), read_head(folder / "head.safetensors")
    tensors = {f"{h}/{n}".lstrip("/"): t for h, own in parts.items() for n, t in own.items()}
    tensors |= {"blend": random.random((2, 3, 6)), "thresholds": np.full((2, 6), 0.6)}
    settings = HeadSettings(languages=("yo",), window_penalty=0.3)
    save_head(folder / "head.safetensors", tensors, settings)
    hashes = np.unique(hash_ngrams(POSTS)[0])
    weight = random.integers(-9, 9, (6, len(hashes)), np.int8)
    bag = Bag(hashes, np.ones(len(hashes), np.uint8), weight, np.full(6, 0.1), np.zeros(6))
    save_bags(folder / "bags", {"yo": bag})
    definition = json.loads((folder / "pipeline.json").read_text())
    definition["head"]["bags"], definition["files"]["bags"] = "bags", ""
    (folder / "pipeline.json").write_text(json.dumps(definition))

    embeddings = [
        Embedding(random.normal(size=(n, 2 * WIDTH)).astype(np.float16), POSTS[:n], language)
        for n in (1, 2, 5)
        for language in ("yo", None)
    ]
    scored = CLASSIFY.load(resolve_pipeline(folder), Machine("cpu"))(embeddings)
    return [own.levels for own in scored], [[own.scores] for own in scored]


def outputs(name, folder):
    """Return what must stay equal, and the numbers that must stay close."""
    make = {"translate": translate_outputs, "embed": embed_outputs, "classify": classify_outputs}
    exact, rows = make[name](folder)
    numbers = [round(number, 4) for own in rows for row in own for number in row]
    return {"exact": json.loads(json.dumps(exact)), "numbers": numbers}


@pytest.mark.parametrize("name", BY_NAME)
def test_a_stage_whose_output_changes_has_a_new_version(name, tmp_path):
    recorded, found = json.loads(RECORD.read_text())[name], outputs(name, tmp_path)
    assert recorded["version"] == BY_NAME[name].version, "Record the new version's output."
    advice = f"The output has changed, so raise the version of the {name} stage."
    assert found["exact"] == recorded["exact"], advice
    assert found["numbers"] == pytest.approx(recorded["numbers"], abs=TOLERANCES[name]), advice


if __name__ == "__main__":
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    for stage in BY_NAME.values():
        if record.get(stage.name, {}).get("version", 0) < stage.version:
            with tempfile.TemporaryDirectory() as scratch:
                record[stage.name] = {"version": stage.version} | outputs(stage.name, Path(scratch))
    lines = (f'"{name}": {json.dumps(own, ensure_ascii=False)}' for name, own in record.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
