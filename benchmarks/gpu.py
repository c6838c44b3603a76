"""The GPU tests, then the encoder beside its peers. It needs no Celery, database or network:

    python -m benchmarks.gpu [--posts FILE] [--tokenizer FILE] [--count 100000] [--device cuda:0]

Run it in the checkout. The models have the real architectures and random weights. FILE is JSON
lines with a `text` each, gzipped, and XLM-R's tokenizer.json. Without them, the posts are made from
the project's model-written sentences, and a small tokenizer is trained on those.
"""

import argparse
import copy
import gzip
import json
import os
import random
import sys
import time
import unittest
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import tokenizers
import torch
import transformers

from emoglot.embed.encoder import Encoder
from emoglot.embed.engines.packed_encoder import torch_engine
from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.embed.tokenizer import Tokenizer
from emoglot.pipeline.items import Passage

WRITTEN = Path(__file__).parents[1] / "emoglot" / "datasets" / "written-train.tsv"
MAX_TOKENS = 128
SHARD_POSTS = 4_000
_MINILM = partial(transformers.BertConfig, hidden_size=384, intermediate_size=1536)
_XLM_R = partial(transformers.XLMRobertaConfig, max_position_embeddings=514)
_LARGE = partial(_XLM_R, hidden_size=1024, intermediate_size=4096, num_attention_heads=16)
ARCHITECTURES = {
    "default": partial(_MINILM, num_hidden_layers=12),
    "fast": partial(_MINILM, num_hidden_layers=8, intermediate_size=384),
    "accurate": partial(_LARGE, num_hidden_layers=18),
}


def read_posts(path: Path | None, count: int) -> list[str]:
    rng = random.Random(0)
    if path:
        texts = [
            json.loads(line)["text"] for line in gzip.decompress(path.read_bytes()).splitlines()
        ]
        return rng.sample(texts, min(count, len(texts)))
    rows = WRITTEN.read_text(encoding="utf-8").splitlines()[1:]
    sentences = [row.split("\t")[-1] for row in rows if "{" not in row]
    lengths = rng.choices(range(1, 7), (4, 5, 3, 2, 1, 1), k=count)
    return [" ".join(rng.choices(sentences, k=length)) for length in lengths]


def make_tokenizer(path: Path | None, texts: list[str]) -> transformers.PreTrainedTokenizerFast:
    if path:
        saved = path.read_text(encoding="utf-8")
    else:
        backend = tokenizers.SentencePieceUnigramTokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>"]
        backend.train_from_iterator(texts[:5_000], 8_000, False, specials, unk_token="<unk>")
        backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
        saved = backend.to_str()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(saved), pad_token="<pad>"
    )


def rate[T](run: Callable[[Sequence[T]], object], items: Sequence[T]) -> float:
    """Return items a second, after a warm-up on others. Every run copies its results back."""
    warm = len(items) // 10 + 1
    run(items[:warm])
    started = time.perf_counter()
    run(items[warm:])
    return (len(items) - warm) / (time.perf_counter() - started)


def in_shards[T](run: Callable[[Sequence[T]], object], items: Sequence[T]) -> None:
    for start in range(0, len(items), SHARD_POSTS):
        run(items[start : start + SHARD_POSTS])


def compare(
    name: str, texts: list[str], source: transformers.PreTrainedTokenizerFast, device: str
) -> None:
    config = ARCHITECTURES[name](vocab_size=250_002, num_labels=6, pad_token_id=1)
    with torch.device(device):
        model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    tokenizer = Tokenizer.from_transformers(copy.deepcopy(source))  # the peers set truncation
    engine = torch_engine(copy.deepcopy(model.base_model), tokenizer.frame, "mean", device)
    padded = TorchEncoder(model.base_model, tokenizer.frame, "mean", device)
    model.to(device, model.base_model.dtype)
    embed = Encoder(tokenizer, [engine], MAX_TOKENS, "posts")
    classify = transformers.pipeline("text-classification", model, tokenizer=source, device=device)
    limits = {"truncation": True, "max_length": MAX_TOKENS}

    @torch.inference_mode()
    def sorted_loop(own: Sequence[str], size: int) -> None:
        own, outputs = sorted(own, key=len), []
        for start in range(0, len(own), size):
            batch = source(own[start : start + size], padding=True, return_tensors="pt", **limits)
            outputs.append(model(**batch.to(device)).logits)
        torch.cat(outputs).cpu()

    few, sizes = texts[: len(texts) // 10], (64, 256, 1024)
    own = rate(partial(in_shards, embed), [Passage(text) for text in texts])
    piped = max(rate(partial(classify, batch_size=size, **limits), few) for size in sizes)
    looped = max(rate(partial(sorted_loop, size=size), texts[: len(few) * 3]) for size in sizes)
    capacity = tokenizer.capacity(MAX_TOKENS)
    windows = [tokenizer.framed(ids[:capacity]) for ids in tokenizer(texts)]
    alone, plain = (rate(partial(in_shards, own), windows) for own in (engine, padded))
    ratios = f"{own / piped:.1f} | {own / looped:.1f}"
    print(f"| {name} | {own:,.0f} | {ratios} | {alone:,.0f} | {alone / plain:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=Path)
    parser.add_argument("--tokenizer", type=Path)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--device", default="cuda:0")
    options = parser.parse_args()
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        sys.exit("torch sees no GPU. `--device cpu --count 40` checks that the benchmark runs.")
    os.environ["GPU_TESTS_DEVICE"] = options.device
    tests = unittest.defaultTestLoader.loadTestsFromName("tests.embed.test_gpu")
    if not unittest.TextTestRunner().run(tests).wasSuccessful():
        sys.exit(1)
    transformers.logging.set_verbosity_error()
    texts = read_posts(options.posts, options.count)
    source = make_tokenizer(options.tokenizer, texts)
    peers = "Ratio to `transformers.pipeline` | Ratio to a sorted loop"
    print(f"| | Posts/s | {peers} | Engine alone, posts/s | Its ratio to padded batches |")
    print("| --- |" + " --: |" * 5)
    for name in ARCHITECTURES:
        compare(name, texts, source, options.device)


if __name__ == "__main__":
    main()
