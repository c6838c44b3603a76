"""The tutorial's own commands, with the shipped model."""

import csv
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).parents[2]


def true_rise(emotion):
    tweets = runpy.run_path(str(ROOT / "examples" / "tram.py"))["tweets"]()
    before, after = (
        mean(emotion in felt for own, felt in tweets if (own["created_at"] >= "2026-04-06") == late)
        for late in (False, True)
    )
    return after - before


def test_the_tutorial_ends_in_a_corrected_difference_its_figure_and_its_methods(machine, tmp_path):
    tutorial = (ROOT / "docs" / "tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", tutorial, re.S))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = machine.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

    rows = list(csv.DictReader((tmp_path / "differences.csv").read_text().splitlines()))
    assert [(row["label"], row["method"]) for row in rows] == [
        (label, "corrected") for label in ("anger", "joy", "fear")
    ]
    for row in rows:
        # Twice the margin, since a right 95% interval misses the truth for one model in twenty.
        width = float(row["high"]) - float(row["low"])
        assert abs(float(row["difference"]) - true_rise(row["label"])) < width < 0.2
    assert float(rows[0]["low"]) > 0
    assert f"anger rose by {100 * true_rise('anger'):.1f} points" in tutorial
    assert (tmp_path / "differences.pdf").read_bytes().startswith(b"%PDF")
    methods = (tmp_path / "methods.txt").read_text()
    assert "400 posts, drawn at random in 1 sample (stratified by created_at:2026-04-06" in methods
    assert "Black marks are corrected. Coloured ones" in (tmp_path / "report.html").read_text()
