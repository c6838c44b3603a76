"""Print the first rows of an export: python examples/show.py labelled.csv"""

import csv
import sys
import textwrap
from itertools import islice
from pathlib import Path

with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
    print(f"\nThe first rows of {sys.argv[1]}:\n")
    for row in islice(csv.DictReader(file), 10):
        emotions = (row["emotions"] or "neutral") if row["status"] == "ok" else row["status"]
        text = textwrap.shorten(row["text"], 70, placeholder=" …")
        print(f"{row['language']:<4}{emotions:<22} {text}")
