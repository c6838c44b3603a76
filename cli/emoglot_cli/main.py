"""The `emoglot` command."""

import pkgutil
from typing import Any

import click

from emoglot import __version__, systems
from emoglot.errors import EmoglotError

# Name -> "module:attribute" under `emoglot_cli.commands`, imported when it is asked for.
COMMANDS: dict[str, str] = {
    "label": "label:label",
    "report": "report:report",
    "sample": "report:sample",
    "shares": "findings:shares",
    "compare": "findings:compare",
    "themes": "findings:themes",
    "up": "up:up",
    "submit": "jobs:submit",
    "jobs": "jobs:jobs",
    "watch": "jobs:watch",
    "cancel": "jobs:cancel",
    "retry": "jobs:retry",
    "export": "jobs:export",
    "diff": "jobs:diff",
    "corpus": "corpus:corpus",
    "schedule": "schedule:schedule",
    "token": "operator:token",
    "pipeline": "operator:pipeline",
    "reclaim": "operator:reclaim",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "migrate": "operator:migrate",
    "worker": "parts:worker",
    "dispatcher": "parts:dispatcher",
    "beat": "parts:beat",
    "courier": "parts:courier",
    "api": "parts:api",
    "flower": "parts:flower",
    "health": "parts:health",
    "read": "read:read",
    "adapt": "adapt:adapt",
    "train": "train:train",
    "evaluate": "evaluate:evaluate",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(f"emoglot_cli.commands.{COMMANDS[cmd_name]}")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if refusal := systems.refusal():
            raise click.ClickException(refusal)
        try:
            return super().invoke(ctx)
        except EmoglotError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Find the emotions in social-media posts, in any language.

    \b
    Example:
      emoglot label posts.csv -o labelled.csv
    """
