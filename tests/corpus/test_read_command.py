import gzip
import json
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from emoglot_cli.commands.read import read

EXAMPLES = Path(__file__).parents[2] / "examples" / "posts.csv"


def run(*arguments, stdin=None):
    result = CliRunner().invoke(read, list(map(str, arguments)), input=stdin)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


def test_posts_go_to_stdout_and_the_columns_taken_to_stderr():
    table = "Tweet;User;Date;Lang\na\u2028b;ada;2024-03-14 16:30+01:00;pt-BR\n;bo;;\n"
    result, rows = run("-", stdin=gzip.compress(table.encode()))
    assert rows[0] == {
        "id": "1",
        "text": "a\u2028b",
        "created_at": "2024-03-14T15:30:00Z",
        "author": "ada",
        "language": "pt",
        "source": "stdin",
    }
    assert rows[1]["text"] == ""
    assert "text: Tweet, date: Date, author: User, language: Lang" in result.stderr


def test_limit_shows_the_first_few():
    result, rows = run(EXAMPLES, "--limit", 3)
    assert [row["id"] for row in rows] == ["1001", "1002", "1003"]
    assert "read as CSV" in result.stderr


def test_a_truncated_archive_prints_its_posts_and_fails(write):
    path = write("a.jsonl.gz", gzip.compress(b'{"text": "a"}\n{"te\n')[:-4])
    command = [sys.executable, "-X", "importtime", "-m", "emoglot_cli", "read", path]
    result = subprocess.run(command, capture_output=True, text=True)
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["text"], second["status"], result.returncode) == ("a", "failed", 1)
    assert "Error: a.jsonl.gz is truncated" in result.stderr
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported.isdisjoint({"numpy", "pyarrow", "openpyxl", "sqlalchemy", "celery", "torch"})
