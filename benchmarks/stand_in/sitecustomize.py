"""On a worker's PYTHONPATH, this swaps the three models for ones that cost nothing.

With STAND_IN_SECONDS, the encoder waits that long a post, and uses no CPU for it.
"""

import os
import sys
import time

if "--billiard-fork" in sys.orig_argv:
    import numpy as np

    from emoglot import stages
    from emoglot.pipeline.items import Embedding, Passage, Prepared, Scored

    wait_seconds = float(os.environ.get("STAND_IN_SECONDS", 0))
    prepared = Prepared("ok", None, "en")

    vectors = np.random.default_rng(0).normal(size=(1009, 1, 4)).astype(np.float16)
    embeddings = [Embedding(vector) for vector in vectors]

    scores = (np.random.default_rng(0).random((len(vectors), 6)) ** 4).round(4).tolist()
    scored = {
        vector.tobytes(): Scored(own, [int(score > 0.5) for score in own])
        for vector, own in zip(vectors, scores, strict=True)
    }

    def embed(passages: list[Passage]) -> list[Embedding]:
        time.sleep(wait_seconds * len(passages))
        return [embeddings[hash(passage.text) % len(embeddings)] for passage in passages]

    stages.TRANSLATE.load = lambda *_: lambda items: [prepared] * len(items)
    stages.EMBED.load = lambda *_: embed
    stages.CLASSIFY.load = lambda *_: lambda items: [scored[e.vectors.tobytes()] for e in items]
