"""The posts that the benchmarks of speed label."""

import csv
import gzip
import json
import random
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

UNLABELLED = "real-posts/unlabelled.jsonl.gz"


def read_column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def real_posts(data: Path, count: int | None = None) -> list[str]:
    """Return the last `count` of the unlabelled posts, which are distinct and shuffled, or all.

    Profile and tune on the first 100,000 only, so that the last 40,000 stay a fair test.
    """
    with gzip.open(data / UNLABELLED, "rt", encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file]
    _require(len(texts), count or 1, data / UNLABELLED)
    return texts[-count:] if count else texts


def brighter_posts(data: Path, count: int, files: str = "train/*") -> list[str]:
    """Return a fixed sample of BRIGHTER's distinct posts."""
    pattern = f"brighter/track_a/{files}.csv"
    found = {text for path in data.glob(pattern) for text in read_column(path, "text")}
    texts = sorted(filter(str.strip, found))
    _require(len(texts), count, data / pattern)
    return random.Random(0).sample(texts, count)


def _require(held: int, wanted: int, source: Path) -> None:
    if held < wanted:
        sys.exit(f"{source} holds {held:,} posts, not {wanted:,}.")


def joined_posts(data: Path) -> Iterator[str]:
    """Yield distinct posts without end: each is halves of two real ones in the same language."""
    with gzip.open(data / UNLABELLED, "rt", encoding="utf-8") as file:
        rows = [(row["language"], _halves(row["text"])) for row in map(json.loads, file)]
    endings: dict[str, list[str]] = {}
    for language, (_, ending) in rows:
        endings.setdefault(language, []).append(ending)
    rng, seen = random.Random(0), set()
    while True:
        language, (opening, _) = rng.choice(rows)
        if hash(text := opening + rng.choice(endings[language])) not in seen:
            seen.add(hash(text))
            yield text


def _halves(text: str) -> tuple[str, str]:
    """Cut at a space if there is one near the middle, so that no new words are made."""
    middle = len(text) // 2
    space = text.find(" ", middle, middle + 20)
    cut = middle if space < 0 else space
    return text[:cut], text[cut:]


def write_posts(path: Path, texts: Iterable[str], *, from_platform: bool = False) -> Path:
    """Write a CSV of numbers and texts or, `from_platform`, with long ids, dates and authors."""
    start = datetime(2026, 1, 1, tzinfo=UTC)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", *(["created_at", "author"] if from_platform else [])])
        for n, text in enumerate(texts):
            if from_platform:
                written = (start + timedelta(seconds=7 * n)).isoformat()
                writer.writerow([10**18 + n, text, written, f"user{n % 5003}"])
            else:
                writer.writerow([n, text])
    return path
