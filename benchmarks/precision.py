"""How far int8 moves a pipeline's scores from float32, on BRIGHTER's dev posts.

python benchmarks/precision.py DATA [--pipeline NAME] [--language eng] [--posts 200]
"""

import argparse
from pathlib import Path

import numpy as np
from harness import real_posts

from emoglot.classify.stage import Head
from emoglot.embed.encoder import Encoder
from emoglot.embed.engines.ct2_encoder import CT2Encoder
from emoglot.hub.devices import usable_cores
from emoglot.resolve import resolve_pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pipeline", default="default")
    parser.add_argument("--language", default="*")
    parser.add_argument("--posts", type=int, default=200)
    options = parser.parse_args()
    texts = real_posts(options.data, options.posts, f"dev/{options.language}")
    unknown = [None] * len(texts)

    pipeline, cores = resolve_pipeline(options.pipeline), usable_cores()
    route = pipeline.definition.all_routes()[None]
    encoder, head = Encoder(pipeline, route, "cpu", cores), Head(pipeline, route, "cpu")
    if not isinstance(encoder.engines[-1], CT2Encoder):
        parser.error(f"{options.pipeline} does not run in int8.")
    scores, levels = map(np.array, head(encoder(texts), unknown))
    encoder.engines[-1] = encoder.torch_engine(pipeline, route.encoder.adapter, "cpu", cores)
    exact_scores, exact_levels = map(np.array, head(encoder(texts), unknown))

    errors, flipped = np.abs(scores - exact_scores), (levels > 0) != (exact_levels > 0)
    print("| Pipeline | Posts | Mean difference | Largest | Labels that change |")
    print("| --- | --: | --: | --: | --: |")
    cells = f"{len(texts)} | {errors.mean():.3f} | {errors.max():.2f} | {flipped.mean():.1%}"
    print(f"| `{options.pipeline}` | {cells} |")


if __name__ == "__main__":
    main()
