"""What a user could run instead of emoglot. The other benchmarks start each in its own process.

python benchmarks/peers.py PEER POSTS.csv CHECKPOINT MAX_TOKENS CORES

Each prints the seconds that the posts take once its model is loaded.
"""

import hashlib
import itertools
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from posts import read_column
lazy import ctranslate2
lazy import numpy as np
lazy import torch
lazy import transformers
lazy from ctranslate2.converters import TransformersConverter
lazy from tokenizers import Tokenizer

from emoglot import settings

XLM_R = "FacebookAI/xlm-roberta-base"
BUDGET_TOKENS = 384  # 256 to 512 are level; 2,048 is a tenth slower
TOKENIZER_POSTS = 4096

Peer = Callable[[list[str]], object]


def converted(checkpoint: Path) -> Path:
    """Return a cached folder with the checkpoint's int8 body and its tokenizer."""
    folder = settings.cache() / "peers" / hashlib.sha256(bytes(checkpoint)).hexdigest()[:32]
    if not (folder / "tokenizer.json").exists():
        converter = TransformersConverter(str(checkpoint))
        converter.convert(str(folder), quantization="int8", force=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return folder


def ctranslate2_loop(checkpoint: Path, max_tokens: int, cores: int) -> Peer:
    """Encode in int8 with a replica a core, all posts sorted by length and long ones cut short.

    It identifies no language, runs no head and keeps nothing.
    """
    folder = converted(checkpoint)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(max_tokens)
    encoder = ctranslate2.Encoder(
        str(folder), compute_type="int8", inter_threads=cores, intra_threads=1
    )

    def encode(batch: list[list[int]]) -> int:
        return len(np.asarray(encoder.forward_batch(batch).last_hidden_state).mean(1))

    def run(texts: list[str]) -> None:
        rows = sorted((e.ids for e in tokenizer.encode_batch_fast(texts)), key=len, reverse=True)
        batches, start = [], 0
        while start < len(rows):
            batches.append(rows[start : start + max(1, BUDGET_TOKENS // len(rows[start]))])
            start += len(batches[-1])
        with ThreadPoolExecutor(2 * cores) as callers:
            assert sum(callers.map(encode, batches)) == len(texts)

    return run


def transformers_pipeline(checkpoint: Path, max_tokens: int, cores: int) -> Peer:
    """Classify a post at a time, as by default. A bare encoder gets a random head."""
    torch.set_num_threads(cores)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    task = "text-classification"
    classify = transformers.pipeline(task, str(checkpoint), device="cpu", top_k=None)
    return partial(classify, truncation=True, max_length=max_tokens)


def tokenizer_alone(checkpoint: Path, *_: int) -> Peer:
    """Turn whole posts into ids under `tokenizers`, on every core, and keep nothing."""
    tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))

    def run(texts: list[str]) -> None:
        for batch in itertools.batched(texts, TOKENIZER_POSTS, strict=False):
            assert all(encoded.ids for encoded in tokenizer.encode_batch_fast(batch))

    return run


PEERS = {
    "ctranslate2": ctranslate2_loop,
    "transformers": transformers_pipeline,
    "tokenizer": tokenizer_alone,
}


def main(peer: str, posts: str, checkpoint: str, max_tokens: str, cores: str) -> None:
    texts = read_column(Path(posts), "text")
    run = PEERS[peer](Path(checkpoint), int(max_tokens), int(cores))
    run(texts[:2])
    started = time.perf_counter()
    run(texts)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
