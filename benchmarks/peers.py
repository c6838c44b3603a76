"""What a user could run instead of emoglot. `label.py` starts each in a process of its own.

python benchmarks/peers.py ctranslate2 POSTS.csv CONVERTED MAX_TOKENS CORES
python benchmarks/peers.py transformers POSTS.csv CHECKPOINT MAX_TOKENS CORES

Each prints the seconds that the posts take once its model is loaded.
"""

import csv
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

lazy import ctranslate2
lazy import numpy as np
lazy import torch
lazy import transformers
lazy from tokenizers import Tokenizer

BUDGET_TOKENS = 384  # 256 to 512 are level; 2,048 is a tenth slower

Peer = Callable[[list[str]], object]


def ctranslate2_loop(folder: Path, max_tokens: int, cores: int) -> Peer:
    """Encode in int8 with a replica a core, all posts sorted by length and long ones cut short.

    It identifies no language, runs no head and keeps nothing.
    """
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(max_tokens)
    encoder = ctranslate2.Encoder(
        str(folder / "int8"), compute_type="int8", inter_threads=cores, intra_threads=1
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


def transformers_pipeline(folder: Path, max_tokens: int, cores: int) -> Peer:
    """Classify a post at a time, as by default. A bare encoder gets a random head."""
    torch.set_num_threads(cores)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    classify = transformers.pipeline("text-classification", str(folder), device="cpu", top_k=None)
    return partial(classify, truncation=True, max_length=max_tokens)


def main(peer: str, posts: str, folder: str, max_tokens: str, cores: str) -> None:
    with Path(posts).open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    load = {"ctranslate2": ctranslate2_loop, "transformers": transformers_pipeline}[peer]
    run = load(Path(folder), int(max_tokens), int(cores))
    run(texts[:2])
    started = time.perf_counter()
    run(texts)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
