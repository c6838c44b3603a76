import subprocess
import sys
from pathlib import Path

import click
import pytest

from emoglot_cli.main import main

ROOT = Path(__file__).parents[1]


def commands(group, words=("emoglot",)):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield " ".join([*words, name]), command
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))


@pytest.mark.parametrize(("name", "command"), dict(commands(main)).items())
def test_every_command_has_an_example_and_is_in_the_docs(name, command):
    assert f"{name}" in command.help.partition("Example")[2]
    assert any(name in page.read_text() for page in (ROOT / "docs").glob("*.md"))


def test_help_imports_no_heavy_library():
    script = (
        "import sys; from emoglot_cli.main import main; main(['--help'], standalone_mode=False);"
        "print(*sorted(sys.modules), file=sys.stderr)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    loaded = set(printed.stderr.split())
    assert "emoglot_cli.commands.label" in loaded
    assert not loaded & {"celery", "fastapi", "httpx", "numpy", "pyarrow", "sqlalchemy", "torch"}
