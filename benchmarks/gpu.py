"""The GPU tests, then the encoder beside its peers. Only torch and transformers need be installed:

    python -m benchmarks.gpu [--posts 200000] [--device cuda:0]

Run it in the checkout. The models have the real architectures and random weights, and the tokenizer
is trained here on the project's model-written sentences, so nothing is downloaded.
"""

import argparse
import copy
import csv
import os
import random
import sys
import time
import unittest
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tokenizers
import torch
import transformers

from emoglot.embed.encoder import Encoder
from emoglot.embed.engines.torch_encoder import TorchEncoder
from emoglot.embed.tokenizer import Tokenizer
from emoglot.pipeline.items import Passage

SENTENCES = Path(__file__).parent.parent / "emoglot/datasets/written-train.tsv"
MAX_TOKENS = 128
SHARD_POSTS = 4_000
ARCHITECTURES = {
    "MiniLM": partial(transformers.BertConfig, hidden_size=384, intermediate_size=1536),
    "XLM-R base": partial(transformers.XLMRobertaConfig, max_position_embeddings=514),
}

Run = Callable[[list[str]], object]


def make_posts(count: int) -> list[str]:
    with SENTENCES.open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        sentences = [row["text"] for row in rows if "{" not in row["text"]]
    rng = random.Random(0)
    lengths = rng.choices(range(1, 7), (4, 5, 3, 2, 1, 1), k=count)
    return [" ".join(rng.choices(sentences, k=length)) for length in lengths]


def make_tokenizer(texts: list[str]) -> transformers.PreTrainedTokenizerFast:
    backend = tokenizers.SentencePieceUnigramTokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    backend.train_from_iterator(texts, 8_000, False, specials, unk_token="<unk>")
    backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(backend.to_str()), pad_token="<pad>"
    )


def rate(run: Run, texts: list[str]) -> float:
    """Return posts a second. Every run ends by copying its results from the device."""
    run(texts[: len(texts) // 10 + 1])
    started = time.perf_counter()
    run(texts)
    return len(texts) / (time.perf_counter() - started)


def compare(name: str, texts: list[str], device: str) -> None:
    source = make_tokenizer(texts[:5_000])
    config = ARCHITECTURES[name](vocab_size=250_002, num_labels=6, pad_token_id=1)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    tokenizer = Tokenizer.from_transformers(copy.deepcopy(source))  # the peers set truncation
    engine = TorchEncoder(model.base_model, tokenizer.frame, "mean_max", device)
    model.to(device, model.base_model.dtype)
    embed = Encoder(tokenizer, [engine], MAX_TOKENS, "emoglot")
    classify = transformers.pipeline("text-classification", model, tokenizer=source, device=device)
    limits = {"truncation": True, "max_length": MAX_TOKENS}

    def ours(own: list[str]) -> None:
        for start in range(0, len(own), SHARD_POSTS):
            embed([Passage(text) for text in own[start : start + SHARD_POSTS]])

    @torch.inference_mode()
    def sorted_loop(own: list[str], size: int) -> None:
        own, outputs = sorted(own, key=len), []
        for start in range(0, len(own), size):
            batch = source(own[start : start + size], padding=True, return_tensors="pt", **limits)
            outputs.append(model(**batch.to(device)).logits)
        torch.cat(outputs).cpu()

    few, sizes = texts[: len(texts) // 10], (64, 256, 1024)
    own = rate(ours, texts)
    piped = max(rate(partial(classify, batch_size=size, **limits), few) for size in sizes)
    looped = max(rate(partial(sorted_loop, size=size), texts) for size in sizes)
    print(f"| {name} | {own:,.0f} | {own / piped:.1f} | {own / looped:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=200_000)
    parser.add_argument("--device", default="cuda:0")
    options = parser.parse_args()
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        sys.exit("torch sees no GPU. `--device cpu --posts 20` checks that the benchmark runs.")
    os.environ["GPU_TESTS_DEVICE"] = options.device
    tests = unittest.defaultTestLoader.loadTestsFromName("tests.embed.test_gpu")
    if not unittest.TextTestRunner().run(tests).wasSuccessful():
        sys.exit(1)
    transformers.logging.set_verbosity_error()
    print("| | Posts/s | Ratio to `transformers.pipeline` | Ratio to a sorted loop |")
    print("| --- | --: | --: | --: |")
    for name in ARCHITECTURES:
        compare(name, make_posts(options.posts), options.device)


if __name__ == "__main__":
    main()
