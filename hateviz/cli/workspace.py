"""Commands for the app and for the workspace itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from hateviz.cli import common, output
from hateviz.cli.common import app, command, flag_names

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace
    from hateviz.results.workspace import Contents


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


def _show_contents(result: "Contents") -> None:
    print("Datasets")
    output.table(result["datasets"], ["name", "splits", "tasks"])
    print("\nRuns")
    output.table(result["runs"], ["name", "dataset", "recipe", "parent", "labels_changed"])


@command("list", show=_show_contents)
def list_contents(workspace: "Workspace") -> object:
    """List the datasets and the runs."""
    return workspace.list()


@command()
def backup(
    workspace: "Workspace", path: Annotated[Path, Argument(metavar="FILE", help="The zip file to write.")]
) -> object:
    """Copy the whole workspace, even while the app runs."""
    return workspace.backup(path)


@app.command()
def restore(
    context: Context,
    backup: Annotated[Path, Argument(metavar="FILE", help="A file that backup wrote.")],
    replace: Annotated[bool, Option("--replace", help="Move the workspace that is there aside.")] = False,
    json: common.AsJson = False,
) -> None:
    """Unpack a backup into the workspace folder."""
    from hateviz import Workspace

    with flag_names(context), output.progress_bar() as report:
        result = Workspace.restore(backup, context.obj.folder, replace=replace, progress=report)
    output.finish(result, json, output.show)


@command()
def copy_database(
    workspace: "Workspace", url: Annotated[str, Argument(help="postgresql://USER:PASSWORD@HOST/DATABASE")]
) -> object:
    """Copy the workspace's database to PostgreSQL."""
    return workspace.copy_database(url)
