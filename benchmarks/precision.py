"""How far int8 moves a pipeline's scores from float32, on BRIGHTER's dev posts.

python benchmarks/precision.py DATA [--pipeline NAME] [--language eng] [--posts 200]
"""

import argparse
from pathlib import Path

import numpy as np
from posts import brighter_posts

from emoglot.embed.stage import load_encoder
from emoglot.hub.devices import usable_cores
from emoglot.pipeline.items import Passage
from emoglot.pipeline.stage import Machine
from emoglot.resolve import resolve_pipeline
from emoglot.stages import CLASSIFY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pipeline", default="default")
    parser.add_argument("--language", default="*")
    parser.add_argument("--posts", type=int, default=200)
    options = parser.parse_args()
    texts = brighter_posts(options.data, options.posts, f"dev/{options.language}")
    passages = [Passage(text) for text in texts]

    pipeline, cores = resolve_pipeline(options.pipeline), usable_cores()
    route, classify = (
        pipeline.definition.all_routes()[None],
        CLASSIFY.load(pipeline, Machine("cpu")),
    )
    results = []
    for int8 in True, False:
        scored = classify(load_encoder(pipeline, route, "cpu", cores, int8=int8)(passages))
        if int8 and scored[0].precision != "cpu int8":
            parser.error(f"{options.pipeline} does not run in int8.")
        results += [np.array([s.scores for s in scored]), np.array([s.levels for s in scored])]
    scores, levels, exact_scores, exact_levels = results

    errors, flipped = np.abs(scores - exact_scores), (levels > 0) != (exact_levels > 0)
    print("| Pipeline | Posts | Mean difference | Largest | Labels that change |")
    print("| --- | --: | --: | --: | --: |")
    cells = f"{len(texts)} | {errors.mean():.3f} | {errors.max():.2f} | {flipped.mean():.1%}"
    print(f"| `{options.pipeline}` | {cells} |")


if __name__ == "__main__":
    main()
