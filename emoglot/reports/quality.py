"""What a report says about the model's measured quality in each language."""

from collections.abc import Mapping
from typing import Any, NamedTuple

WEAK_F1, GOOD_F1 = 0.5, 0.7


class QuotedQuality(NamedTuple):
    language: str | None
    posts: int
    f1: dict[str, float] | None  # value, low and high
    verdict: str


def qualities(provenance: dict[str, Any], posts: Mapping[str | None, int]) -> list[QuotedQuality]:
    measured = (provenance.get("quality") or {}).get("languages", {})
    found = []
    for language, count in posts.items():
        if (f1 := measured.get(language)) is None:
            verdict = "never measured"
        else:
            verdict = (
                "weak" if f1["value"] < WEAK_F1 else "fair" if f1["value"] < GOOD_F1 else "good"
            )
        found.append(QuotedQuality(language, count, f1, verdict))
    return found
