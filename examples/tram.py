"""A made-up study for the tutorial: ten weeks of tweets about a new tram line.

python examples/tram.py tweets.jsonl     writes the tweets, as twarc2 would
python examples/tram.py check.xlsx       fills in a sample of them, standing in for you

The texts are model-written and model-labelled.
"""

import json
import math
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

STOPS = ["Harbour", "Old Mill", "Campus", "Eastgate", "Linden", "Foundry", "Arena", "Riverside"]
TEXTS = {
    "joy": [
        "First ride to {stop} and I love it already 🎉",
        "{n} minutes door to door. This tram has given me my mornings back",
        "¡Qué maravilla el tranvía nuevo! En {n} minutos estoy en {stop}",
        "Endlich eine Bahn bis {stop}, ich freue mich riesig",
        "Trop content, le tram va enfin jusqu'à {stop} !",
        "my kid waved at the driver at {stop} and got a bell ring back, best day",
    ],
    "anger": [
        "Stuck outside {stop} for {n} minutes AGAIN. This is outrageous",
        "Oh brilliant, another {n} minute wait at {stop}. Money well spent.",
        "Estoy furiosa, {n} minutos parados en {stop} y nadie dice nada 😡",
        "Schon wieder {n} Minuten Verspätung in {stop}. Eine Frechheit!",
        "J'en ai marre de ce tram, encore {n} minutes de retard",
        "whoever planned the {stop} junction should be made to commute through it",
    ],
    "fear": [
        "The tram lurched so hard near {stop}, I was terrified",
        "Me da miedo subir al tranvía después de lo de {stop}",
        "Smoke in the tunnel before {stop} and the doors won't open. Please someone come",
    ],
    "sadness": [
        "I miss the old bus to {stop}. I feel so sad every time I pass the empty shelter",
        "Schade, die Bäckerei in {stop} hat die Baustelle nicht überlebt 😢",
    ],
    "disgust": ["The carriage to {stop} stinks of vomit, disgusting 🤢"],
    "anger disgust": ["Qué asco, basura por todo el andén de {stop}. Es una vergüenza"],
    "surprise": ["Wait, the tram goes all the way to {stop}?! I had no idea"],
    "joy surprise": ["Wow, I can't believe it, {stop} in {n} minutes! Amazing"],
    "neutral": [
        "Trams to {stop} run every {n} minutes on weekdays.",
        "The ticket machine at {stop} is on the north platform.",
        "El tranvía a {stop} sale cada {n} minutos.",
        "Die Haltestelle {stop} liegt hinter der Brücke.",
        "Le prochain tram pour {stop} passe dans {n} minutes.",
        "does anyone know if bikes are allowed between {stop} and the centre",
    ],
}


def tweets() -> list[tuple[dict[str, str], str]]:
    """The line opens to joy, and breaks down in its sixth week."""
    rng, made = random.Random(0), []
    for day in range(70):
        opening, breakdown = math.exp(-day / 12), math.exp(-(((day - 40) / 6) ** 2))
        weights = [2 + 8 * opening, 1 + 9 * breakdown, 0.3 + 2 * breakdown, 0.6, 0.3, 0.3]
        weights += [0.3 + opening, 0.2 + opening, 6]
        for emotions in rng.choices(list(TEXTS), weights, k=round(6 * sum(weights))):
            text = rng.choice(TEXTS[emotions]).format(stop=rng.choice(STOPS), n=rng.randint(6, 40))
            at = datetime(2026, 3, 2, tzinfo=UTC) + timedelta(day + rng.random())
            tweet = {
                "id": str(2_028_000_000_000_000_000 + len(made)),
                "text": text,
                "created_at": f"{at:%Y-%m-%dT%H:%M:%S}.000Z",
                "author_id": str(rng.randrange(100, 900)),
            }
            made.append((tweet, emotions))
    return made


def write_pages(path: Path) -> None:
    everything = [tweet for tweet, _ in tweets()]
    with path.open("w") as file:
        for start in range(0, len(everything), 100):
            page = everything[start : start + 100]
            users = [{"id": t["author_id"], "username": f"rider{t['author_id']}"} for t in page]
            line = {"data": page, "includes": {"users": users}, "meta": {"result_count": len(page)}}
            print(json.dumps(line), file=file)


def mark_sample(path: Path) -> None:
    import openpyxl

    truth = {tweet["id"]: emotions.split() for tweet, emotions in tweets()}
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    for row in rows:
        cells = {title.value: cell for title, cell in zip(header, row, strict=True)}
        for emotion in truth[cells["id"].value]:
            cells[emotion].value = 1
    book.save(path)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    (mark_sample if target.suffix == ".xlsx" else write_pages)(target)
