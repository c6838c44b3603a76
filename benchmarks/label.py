"""`emoglot label`, file to file with start-up, beside its peers on the same posts.

python benchmarks/label.py DATA                      the shipped pipelines, on 28 languages
python benchmarks/label.py DATA --classifier NAME    a Hugging Face classifier, on English

DATA holds brighter/track_a, and goemotions for a classifier. The peers are slow, so each takes the
first part of the posts. They pay for no start-up.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Run, measure, read_column, real_posts, timed, write_posts
from msgspec.structs import replace
lazy import transformers

from emoglot.datasets.public import goemotions
from emoglot.embed.stage import converted_encoder
from emoglot.embed.tokenizer import Tokenizer
from emoglot.hub.devices import usable_cores
from emoglot.hub.download import fetch, pin
from emoglot.pipeline.definition import EncoderSpec, Pipeline, Route
from emoglot.resolve import resolve_pipeline
from emoglot.text.preprocessing import preprocess
lazy from emoglot.embed.engines.ct2_encoder import CT2Encoder
lazy from emoglot.embed.engines.encoder_conversion import body_spec, save_int8

PEERS = Path(__file__).with_name("peers.py")
XLM_R = "FacebookAI/xlm-roberta-base"
MINILM_WEIGHTS = 12 * 12 * 384**2

Row = tuple[str, int, Run]


def label(folder: Path, texts: list[str], name: str) -> Iterator[Row]:
    """The first run converts the models if need be, and is not reported."""
    for posts in texts[:2], texts:
        source, target = write_posts(folder / "in.csv", posts), folder / "out.csv"
        run = measure("-m", "emoglot_cli", "label", source, "-o", target, "--pipeline", name)
        statuses = read_column(target, "status")
        assert len(statuses) == len(posts)
        assert "failed" not in statuses
    yield f"`emoglot label --pipeline {name}`", len(texts), run


def peer(folder: Path, texts: list[str], kind: str, pipeline: Pipeline, route: Route) -> Run:
    """A peer gets the text that its model was trained to read, made ready at no cost to it."""
    spec = route.encoder
    ready = write_posts(folder / "in.csv", (preprocess(text, spec.preprocessing) for text in texts))
    tuned = kind == "ctranslate2"
    model = (
        converted_encoder(pipeline, route, spec.adapter)
        if tuned
        else fetch(spec.model, pipeline.paths)
    )
    run = measure(PEERS, kind, ready, model, spec.max_tokens, usable_cores())
    return run._replace(seconds=float(run.output))


def shipped(folder: Path, texts: list[str], names: list[str]) -> None:
    default = resolve_pipeline()
    minilm = default.definition.all_routes()[None]
    xlm_r = replace(minilm, encoder=EncoderSpec(pin(XLM_R, "encoder")[0], "cls", 100, "xlm-emo"))
    peers = []
    for name, kind, route, part in (
        ("MiniLM, CTranslate2 loop", "ctranslate2", minilm, 5),
        ("XLM-R base, CTranslate2 loop", "ctranslate2", xlm_r, 25),
        ("XLM-R base, `transformers.pipeline`", "transformers", xlm_r, 200),
    ):
        own = texts[: max(len(texts) // part, 2)]
        peers.append((name, len(own), peer(folder, own, kind, default, route)))
    show([row for name in names for row in label(folder, texts, name)], peers)

    _, count, run = peers[0]
    spec = minilm.encoder
    tokenizer = Tokenizer.load(converted_encoder(default, minilm, spec.adapter))
    rows = tokenizer([preprocess(text, spec.preprocessing) for text in texts[:count]])
    tokens = np.mean([min(len(row) + 2, spec.max_tokens) for row in rows])
    peak = peak_operations()
    limit = peak / (2 * MINILM_WEIGHTS * tokens)
    print(
        f"\nLarge int8 products run at {peak / 1e9:.0f} GOP/s. At {tokens:.0f} tokens a post, "
        f"MiniLM's products alone allow {limit:.0f} posts/s, "
        f"and its loop reaches {count / run.seconds / limit:.0%} of that."
    )


def classifier(folder: Path, texts: list[str], name: str) -> None:
    pipeline = resolve_pipeline(name)
    own = texts[: len(texts) // 5]
    bare = peer(folder, own, "ctranslate2", pipeline, pipeline.definition.all_routes()[None])
    show(list(label(folder, texts, name)), [("CTranslate2 loop", len(own), bare)])


def peak_operations() -> float:
    """Return the int8 operations a second of all cores, from CTranslate2 on one very wide block."""
    width, tokens, cores = 2048, 32, usable_cores()
    config = transformers.BertConfig(
        vocab_size=2,
        hidden_size=width,
        num_hidden_layers=1,
        num_attention_heads=8,
        intermediate_size=4 * width,
        hidden_act="relu",
    )
    windows = [np.ones(tokens, np.int32)] * (120 * cores)
    with tempfile.TemporaryDirectory() as scratch:
        spec = body_spec(transformers.BertModel(config).requires_grad_(False))
        save_int8(spec, config, Path(scratch) / "int8")
        engine = CT2Encoder(Path(scratch) / "int8", "cls", tokens, cores)
        seconds = min(timed(lambda: engine(windows))[1] for _ in range(3))
    return 2 * 12 * width**2 * tokens * len(windows) / seconds


def show(ours: list[Row], peers: list[Row]) -> None:
    names = [name for name, *_ in peers]
    print("| | Posts | Posts/s | Peak GB |", " | ".join(f"Ratio to {name}" for name in names), "|")
    print("| --- |" + " --: |" * (3 + len(peers)))
    for name, count, run in ours + peers:
        rate = count / run.seconds
        ratios = " | ".join(f"{rate * other.seconds / posts:.2f}" for _, posts, other in peers)
        print(f"| {name} | {count:,} | {rate:.1f} | {run.peak_bytes / 1e9:.2f} | {ratios} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=40_000)
    parser.add_argument("--pipelines", nargs="+", default=["default", "fast"])
    parser.add_argument("--files", default="train/*", help="a pattern for BRIGHTER's files")
    parser.add_argument("--classifier")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.classifier:
            texts = list(dict.fromkeys(e.text for e in goemotions(options.data)))
            classifier(Path(scratch), texts[: options.posts], options.classifier)
        else:
            texts = real_posts(options.data, options.posts, options.files)
            shipped(Path(scratch), texts, options.pipelines)


if __name__ == "__main__":
    main()
