"""`emoglot label`, file to file with start-up and a new database, beside its peers.

python benchmarks/label.py DATA                      the shipped pipelines, on real posts
python benchmarks/label.py DATA --brighter           on BRIGHTER's 28 languages
python benchmarks/label.py DATA --classifier NAME    a Hugging Face classifier, on GoEmotions

The peers are slow, so each reads only a part of the posts. Its time for all of them is its
start-up, plus what the rate on that part gives.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from harness import HERE, label, measure, new_home, show, stored_bytes, warm_caches
from peers import XLM_R
from posts import brighter_posts, real_posts, write_posts

from emoglot.datasets.public import goemotions
from emoglot.hub.devices import usable_cores
from emoglot.hub.download import fetch, pin
from emoglot.pipeline.definition import EncoderSpec
from emoglot.resolve import resolve_pipeline
from emoglot.text.preprocessing import preprocess
from emoglot_cli.stack.connection import using

POSTS = 40_000
PIPELINES = "default", "fast"
LOOP, PIPELINE = "CTranslate2 loop", "`transformers.pipeline`"
# Each peer's name in `peers.py`, and by how much its share of the posts is divided.
PEERS = {LOOP: ("ctranslate2", 16), PIPELINE: ("transformers", 200)}


class Result(NamedTuple):
    posts_per_second: float
    peak_bytes: int
    stored_bytes: float | None = None


def run_ours(texts: list[str], pipeline: str) -> Result:
    warm_caches(pipeline)
    with new_home() as folder:
        run = label(folder, texts, pipeline)
        with using() as stack:
            return Result(len(texts) / run.seconds, run.peak_bytes, stored_bytes(stack))


def run_peer(texts: list[str], name: str, spec: EncoderSpec, checkpoint: Path) -> Result:
    """A peer gets the text that its model was trained to read, made ready at no cost to it."""
    kind, divisor = PEERS[name]
    part = [preprocess(text, spec.preprocessing) for text in texts[::divisor]]
    with new_home() as folder:
        for own in part[:1], part:  # the first run converts the model, and warms the caches
            settings = checkpoint, spec.max_tokens, usable_cores()
            run = measure(HERE / "peers.py", kind, write_posts(folder / "in.csv", own), *settings)
    start_up_seconds = run.seconds - float(run.output)
    seconds = start_up_seconds + float(run.output) * len(texts) / len(part)
    return Result(len(texts) / seconds, run.peak_bytes)


def compare(
    texts: list[str], pipelines: list[str], peers: list[str], classifier: str | None = None
) -> dict[str, Result]:
    """Print and return the results. The peers run the classifier or else XLM-R base."""
    if classifier:
        resolved = resolve_pipeline(classifier)
        spec, paths = resolved.definition.encoder, resolved.paths
    else:
        spec, paths = EncoderSpec(pin(XLM_R, "encoder")[0], "cls", 100, "xlm-emo"), {}
    results = {name: run_ours(texts, name) for name in pipelines}
    results |= {name: run_peer(texts, name, spec, fetch(spec.model, paths)) for name in peers}
    show(
        [f"{len(texts):,} posts", "Posts/s", "Peak GB", "Bytes a post", *(f"× {p}" for p in peers)],
        (
            [
                *(name, f"{rate:,.0f}", f"{peak / 1e9:.2f}", f"{stored:,.0f}" if stored else ""),
                *(f"{rate / results[peer].posts_per_second:.2f}" for peer in peers),
            ]
            for name, (rate, peak, stored) in results.items()
        ),
    )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=POSTS)
    parser.add_argument("--pipelines", nargs="+", default=PIPELINES)
    parser.add_argument("--brighter", action="store_true")
    parser.add_argument("--classifier")
    parser.add_argument("--transformers", action="store_true", help=f"also time {PIPELINE}")
    options = parser.parse_args()
    peers = [LOOP, PIPELINE] if options.transformers else [LOOP]
    if name := options.classifier:
        texts = list(dict.fromkeys(example.text for example in goemotions(options.data)))
        compare(texts[: options.posts], [name], peers, name)
    else:
        read = brighter_posts if options.brighter else real_posts
        compare(read(options.data, options.posts), options.pipelines, peers)


if __name__ == "__main__":
    main()
