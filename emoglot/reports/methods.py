"""What a report says about the model: its measured quality, and a paragraph to cite."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from emoglot.facts import ANY_LANGUAGE
from emoglot.statistics.checking import Checked
from emoglot.statistics.labelled_corpus import LabelledCorpus
from emoglot.statistics.shares import Group

WEAK_F1, GOOD_F1 = 0.5, 0.7


class QuotedQuality(NamedTuple):
    group: Group
    f1: dict[str, float] | None  # value, low and high
    verdict: str


def qualities(table: LabelledCorpus, languages: Sequence[Group]) -> list[QuotedQuality]:
    measured = (table.provenance.get("quality") or {}).get("languages", {})
    found = []
    for group in languages:
        if (f1 := measured.get(group.key)) is None:
            verdict = "never measured"
        else:
            verdict = (
                "weak" if f1["value"] < WEAK_F1 else "fair" if f1["value"] < GOOD_F1 else "good"
            )
        found.append(QuotedQuality(group, f1, verdict))
    return found


def _model(reference: dict[str, Any]) -> str:
    if revision := reference.get("revision"):
        return f"{reference['name']} (revision {revision[:12]})"
    return "a local model"


def _pipeline(provenance: dict[str, Any]) -> list[str]:
    if not (pipeline := provenance.get("pipeline")):
        return ["The export's provenance is missing, so its models and thresholds are not known."]
    version = provenance.get("job", {}).get("emoglot") or provenance.get("emoglot_version", "")
    routes = [pipeline, *pipeline["routes"].values()]
    encoders = " and ".join(dict.fromkeys(_model(route["encoder"]["model"]) for route in routes))
    files = [pipeline["encoder"]["adapter"], pipeline["head"].get("file")]
    hashes = ", ".join(f"{name} {pipeline['files'][name][:12]}" for name in files if name)
    sentences = [
        f"Emotions were predicted with emoglot {version} and its pipeline “{pipeline['name']}”, "
        f"built on {encoders}{f', with trained weights (SHA-256: {hashes})' if hashes else ''}."
    ]
    if translator := pipeline["translator"]:
        which = (
            "Posts in languages unknown to the classifier"
            if translator["only_unknown"]
            else "Posts"
        )
        sentences.append(
            f"{which} were translated into “{translator['target']}” with {_model(translator)}."
        )
    if language := provenance.get("job", {}).get("language"):
        sentences.append(f"All posts were taken to be in “{language}”.")
    return sentences


def _thresholds(thresholds: dict[str, dict[str, float] | None], languages: Sequence[Group]) -> str:
    def listed(own: dict[str, float]) -> str:
        return ", ".join(f"{label} {value:.3g}" for label, value in own.items())

    if (common := thresholds[ANY_LANGUAGE]) is None:
        return "Each post was given the label with the highest score."
    special = [
        f"{group.key}: {listed(own)}"
        for group in languages
        if (own := thresholds.get(group.key)) and own != common
    ]
    rule = f"A post has an emotion if its score reaches that emotion's threshold ({listed(common)})"
    if len(special) > 3:
        return f"{rule}; {len(special)} of the languages have their own, given in the provenance."
    return f"{rule}{''.join(f'; in {own}' for own in special)}."


def paragraph(table: LabelledCorpus, languages: Sequence[Group], checked: Checked | None) -> str:
    left = table.frame["status"].value_counts(sort=True).iter_rows()
    excluded = ", ".join(
        f"{n:,} {status.replace('_', ' ')}" for status, n in left if status != "ok"
    )
    sentences = _pipeline(table.provenance)
    if thresholds := table.provenance.get("thresholds"):
        sentences.append(_thresholds(thresholds, languages))
    sentences += [
        f"Of {len(table.frame):,} posts, {len(table.scored):,} were scored"
        f"{f' and the rest excluded ({excluded})' if excluded else ''}.",
        "Shares are of scored posts, duplicates included, with 95% Wilson intervals; a post with "
        "no emotion is neutral.",
    ]
    if checked:
        sentences.append(
            f"A simple random sample of {len(checked.indices):,} scored posts was labelled without "
            "sight of the predictions, and shares were corrected by prediction-powered inference "
            "(Angelopoulos et al., 2023), with a fitted weight on the model's scores and 95% "
            "score-type intervals."
        )
    return " ".join(sentences)
