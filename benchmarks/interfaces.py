"""The Python API and the HTTP API on few and many posts, and a new head over stored embeddings.

python benchmarks/interfaces.py DATA [--posts 100000] [--pipeline NAME]

Models are loaded beforehand, and no timed run meets a text that an earlier one stored.
"""

import argparse
import shutil
import subprocess
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median

from harness import EMOGLOT, service, timed
from msgspec.structs import replace
from posts import real_posts, write_posts
from safetensors.numpy import load_file, save_file

from emoglot import Client, EmotionClassifier
from emoglot.pipeline.definition import write_definition
from emoglot.resolve import resolve_pipeline

WARM_POSTS, REPEATS = 600, 5


def with_new_heads(name: str, folder: Path) -> Path:
    """Copy a pipeline, with every threshold a little higher."""
    pipeline = resolve_pipeline(name)
    heads = {route.head.file for route in pipeline.definition.all_routes().values()}
    for file, path in pipeline.paths.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / file)
        if file in heads:
            tensors = load_file(path)
            save_file(tensors | {"thresholds": tensors["thresholds"] + 0.01}, folder / file)
    write_definition(folder, replace(pipeline.definition, name="new"))
    return folder


def times(label: Callable[[list[str]], int], texts: list[str], most: int) -> list[float]:
    unused = iter(texts)

    def once(count: int) -> float:
        rows, seconds = timed(lambda: label(list(islice(unused, count))))
        assert rows == count
        return seconds

    once(WARM_POSTS)
    return [*(median(once(count) for _ in range(REPEATS)) for count in (1, 100)), once(most)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--pipeline", default="default")
    options = parser.parse_args()
    texts = real_posts(options.data, options.posts + WARM_POSTS + 101 * REPEATS)

    classifier = EmotionClassifier(options.pipeline)
    table = {"Python": times(lambda own: len(classifier.predict(own)), texts, options.posts)}
    with service() as folder, Client() as client:
        new = with_new_heads(options.pipeline, folder / "new")
        for name, source in ("first", options.pipeline), ("new", new):
            subprocess.run(
                [*EMOGLOT, "pipeline", "add", name, source], check=True, capture_output=True
            )

        def over_http(own: list[str]) -> int:
            job = client.submit(write_posts(folder / "in.csv", own), pipeline="first")
            return sum(1 for _ in client.results(client.wait(job.id).id))

        table["HTTP, from upload to the last row"] = times(over_http, texts, options.posts)
        first = max(client.jobs(), key=lambda job: job.id)
        again = client.wait(client.create_job(first.corpus_id, "new").id)

    print(f"| Seconds for | 1 post | 100 | {options.posts:,} |\n| --- | --: | --: | --: |")
    for name, (one, hundred, most) in table.items():
        print(f"| {name} | {one:.3f} | {hundred:.2f} | {most:.0f} |")
    before, after = ((job.finished_at - job.created_at).total_seconds() for job in (first, again))
    print(
        f"\nThe job took {before:.0f} s, and {after:.1f} s with a new head: {before / after:.0f}x."
    )


if __name__ == "__main__":
    main()
