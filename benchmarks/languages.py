"""Language identification: accuracy and speed, beside py3langid as it ships.

python benchmarks/languages.py DATA [--split dev]
"""

import argparse
import csv
import statistics
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import py3langid

from emoglot.languages.codes import normalise_language, require_language
from emoglot.languages.identifier import Identifier

UBD_NINE = ("deu", "eng", "esp", "hin", "ind", "ptbr", "ron", "rus", "ukr")
NOISE = "RT @the_daily_news: {} 😂🔥 https://t.co/Xy12AbCdEf"

Sets = dict[str, list[str]]  # texts, by a name that is their language's code
Identify = Callable[[list[str], str | None], list[str | None]]


def read_brighter(data: Path, split: str) -> Sets:
    sets = {}
    for path in sorted(data.glob(f"brighter/track_[ac]/{split}/*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            sets[path.stem] = [row["text"] for row in csv.DictReader(file)]
    return sets


def read_ntrex(data: Path) -> Sets:
    return {
        path.name.split(".")[1]: path.read_text(encoding="utf-8").splitlines()
        for path in sorted(data.glob("ntrex/newstest2019-*.txt"))
    }


def changed(sets: Sets, change: Callable[[str], str]) -> Sets:
    return {name: list(map(change, texts)) for name, texts in sets.items()}


def shortened(text: str) -> str:
    """Keep three words, or about as much of a script with no spaces."""
    return " ".join([word for word in text.split() if word[0] not in "@#"][:3])[:30]


def accuracy(identify: Identify, sets: Sets, hint: Callable[[str], str | None]) -> float:
    """Return the mean over languages of the share of texts that are right, in percent."""
    return 100 * statistics.mean(
        identify(texts, hint(code)).count(code) / len(texts)
        for name, texts in sets.items()
        for code in [require_language(name)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    arguments = parser.parse_args()
    brighter, ntrex = read_brighter(arguments.data, arguments.split), read_ntrex(arguments.data)
    nine = {name: brighter[name] for name in UBD_NINE}
    identifier = Identifier()

    def ours(texts: list[str], hint: str | None = None) -> list[str | None]:
        guesses = identifier(texts, [hint] * len(texts))
        return [guess.reported for guess in guesses]

    def peer(texts: list[str], hint: str | None = None) -> list[str | None]:
        return [normalise_language(py3langid.classify(text)[0]) for text in texts]

    print("| Right, % | emoglot | py3langid |\n| --- | --: | --: |")
    for name, sets in {
        "BRIGHTER, 32 languages": brighter,
        "BRIGHTER, UBD's nine": nine,
        "The nine, in capitals": changed(nine, str.upper),
        "The nine, with a mention, emoji and a link": changed(nine, NOISE.format),
        "The nine, first three words": changed(nine, shortened),
        "NTREX, 11 languages": ntrex,
        "NTREX, first three words": changed(ntrex, shortened),
    }.items():
        scores = (f"{accuracy(system, sets, lambda _: None):.1f}" for system in (ours, peer))
        print(f"| {name} | {' | '.join(scores)} |")
    short = changed(nine, shortened)
    print(f"| The nine, first three words, a true hint | {accuracy(ours, short, str):.1f} | |")
    print(f"| The nine, all hinted as English | {accuracy(ours, nine, lambda _: 'en'):.1f} | |")

    texts = [text for texts in brighter.values() for text in texts]
    rates = []
    for system in (ours, peer):
        start = time.process_time()
        system(texts)
        rates.append(len(texts) / (time.process_time() - start))
    print(f"| Posts a second, one core | {rates[0]:,.0f} | {rates[1]:,.0f} |")

    print("\n| Under 95% right | % | Most often taken for |\n| --- | --: | --- |")
    for name, texts in brighter.items():
        found = Counter(ours(texts))
        share = 100 * found.pop(require_language(name), 0) / len(texts)
        if share < 95:
            print(f"| {name} | {share:.0f} | {found.most_common(1)[0][0]} |")

    trained = {require_language(name) for name in brighter}
    outside = ours(ntrex["fra"] + ntrex["ita"])
    pulled = 100 * sum(language in trained for language in outside) / len(outside)
    print(f"\nFrench and Italian NTREX lines taken for a BRIGHTER language: {pulled:.2f}%")


if __name__ == "__main__":
    main()
