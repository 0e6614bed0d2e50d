"""Commands for the app and for the workspace itself."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from hateviz.cli import output
from hateviz.cli.common import AsJson, answer, app, flag_names


@app.command("app")
def open_app(
    context: Context,
    port: Annotated[int | None, Option(min=1, max=65535, help="Else 8501, or the next that is free.")] = None,
    address: Annotated[str, Option(help="Any but loopback needs sign-in.")] = "127.0.0.1",
    sign_in: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file with the OIDC settings and who may enter.")
    ] = None,
    no_sign_in: Annotated[bool, Option("--no-sign-in", help="Let in anybody who can reach the address.")] = False,
    browser: Annotated[bool, Option(help="Open a browser on the app.")] = True,
) -> None:
    """Open the app."""
    from hateviz.cli.serving import serve

    serve(context.obj, address, port, sign_in, no_sign_in, browser)


@app.command()
def backup(
    context: Context, file: Annotated[Path, Argument(help="The zip file to write.")], json: AsJson = False
) -> None:
    """Copy the whole workspace, even while the app runs."""
    answer(context, json, lambda w: w.backup(file))


@app.command()
def restore(
    context: Context,
    file: Annotated[Path, Argument(help="A file that backup wrote.")],
    replace: Annotated[bool, Option("--replace", help="Move the workspace that is there aside.")] = False,
    json: AsJson = False,
) -> None:
    """Unpack a backup into the workspace folder."""
    from hateviz.api.workspace import Workspace

    with flag_names(context), output.progress_bar() as report:
        result = Workspace.restore(file, context.obj.folder, replace=replace, progress=report)
    output.finish(result, json, output.show)


@app.command()
def copy_database(
    context: Context,
    url: Annotated[str, Argument(help="postgresql://USER:PASSWORD@HOST/DATABASE")],
    json: AsJson = False,
) -> None:
    """Copy the workspace's database to PostgreSQL."""
    answer(context, json, lambda w: w.copy_database(url))
