import click

from emoglot_cli.commands.parts import PORT, host_option
lazy from emoglot_cli.stack.up import serve


@click.command()
@host_option
@click.option("--port", type=PORT, default=8000, show_default=True, help="The API's.")
@click.option("--flower-port", type=PORT, default=5555, show_default=True)
def up(host: str, port: int, flower_port: int) -> None:
    """Run the whole service on this machine, until Ctrl-C.

    \b
    Example:
      emoglot up --port 8000
    """
    serve(host, port, flower_port)
