"""On a worker's PYTHONPATH, this swaps the three models for ones that cost nothing.

With STAND_IN_SECONDS, the encoder waits that long a post, and uses no CPU for it.
"""

import os
import sys
import time

if "--billiard-fork" in sys.orig_argv:
    import numpy as np

    from emoglot import stages
    from emoglot.pipeline.embedding import Embedding

    wait_seconds = float(os.environ.get("STAND_IN_SECONDS", 0))
    prepared = stages.Prepared("ok", None, "en", None)

    vectors = np.random.default_rng(0).normal(size=(1009, 1, 4)).astype(np.float16)
    embeddings = [Embedding(vector, np.zeros(0, np.int32)).to_bytes() for vector in vectors]

    scores = (np.random.default_rng(0).random((len(vectors), 6)) ** 4).round(4).tolist()
    scored = {
        embedding: stages.Scored(own, [int(score > 0.5) for score in own])
        for embedding, own in zip(embeddings, scores, strict=True)
    }

    def embed(items: list[tuple[str, str]]) -> list[bytes]:
        time.sleep(wait_seconds * len(items))
        return [embeddings[hash(text) % len(embeddings)] for text, _ in items]

    stages.load_translate = lambda *_: lambda items: [prepared] * len(items)
    stages.load_embed = lambda *_: embed
    stages.load_classify = lambda *_: lambda items: [scored[embedding] for embedding, _ in items]
