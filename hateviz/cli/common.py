"""What every command shares: the workspace, --json, --require, the progress bar and refusals."""

import errno
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from hateviz import __version__
from hateviz.cli import output
from hateviz.cli.flags import FlagNaming
from hateviz.errors import HatevizError, quoted
from hateviz.naming import named_by

UNMET, REFUSED = 1, 2

app = typer.Typer(
    help="See why a hate-speech classifier fails, fix its labels, retrain it, and know whether that helped.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Require = Annotated[
    list[str] | None,
    typer.Option(metavar="'KEY>=NUMBER'", help="Or <=. Exit with status 1 unless that figure of the JSON holds."),
]
DatasetName = Annotated[str, typer.Argument(metavar="DATASET")]
RunName = Annotated[str, typer.Argument(metavar="RUN")]
NewName = Annotated[str, typer.Option(help="The new run's name.")]
Split = Annotated[str, typer.Option(help="Such as train, dev or test.")]
TaskName = Annotated[str | None, typer.Option(help="The task, if not the first.")]
Target = Annotated[Path, typer.Option("--output", "-o", help="Where to write.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Limit = Annotated[int | None, typer.Option(help="At most this many rows.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Map = Annotated[
    list[str] | None, typer.Option("--map", metavar="THEIRS=CLASS", help="What a class of another name means.")
]
Vectors = Annotated[
    str | None,
    typer.Option(help="Sentence vectors, if not the dataset's: wordllama, multilingual, a name or a folder."),
]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if the guess is wrong.")]
Delimiter = Annotated[str | None, typer.Option(help="One character, or the word tab.")]
Quoting = Annotated[bool | None, typer.Option("--quoting/--no-quoting", help="Whether double quotes enclose cells.")]
Header = Annotated[bool, typer.Option("--header/--no-header", help="Without a header, columns are named 1, 2, 3.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
TextColumn = Annotated[str | None, typer.Option("--text", metavar="COL", help="The column of texts.")]
IdColumn = Annotated[str | None, typer.Option("--id", metavar="COL", help="The column of ids.")]


@dataclass
class WorkspaceLocation:
    folder: Path | None
    database: str | None


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hateviz {__version__}")
        raise typer.Exit


@app.callback()
def choose_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path | None,
        typer.Option("--workspace", "-w", metavar="DIR", help="Else HATEVIZ_WORKSPACE, else your data folder."),
    ] = None,
    database: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep the store on PostgreSQL. Else HATEVIZ_DATABASE_URL.")
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    context.obj = WorkspaceLocation(workspace, database)


def flag_names(context: typer.Context) -> AbstractContextManager[None]:
    return named_by(FlagNaming({str(parameter.name): parameter for parameter in context.command.params}))


def command(
    name: str | None = None,
    *,
    group: typer.Typer = app,
    show: Callable[[Any], None] = output.show,
    asks: str | Callable[..., str] = "",
    only_at_terminal: bool = False,
    cls: type[TyperCommand] | None = None,
) -> Callable[[Callable[..., object]], object]:
    """Make a command of a function that takes the open workspace and the flags, and returns what to print.

    It gains --json and --require. With `asks`, a question that may quote `{argument}`, it gains --yes too.
    A function in its place takes the same arguments as the command, and returns the question, if there is one.
    `only_at_terminal` spares the question to scripts that were written before the command asked it.
    """

    def register(function: Callable[..., object]) -> object:
        def run(call: typer.Context, json: bool, require: list[str] | None, yes: bool = False, **flags: Any) -> None:
            from hateviz import Workspace  # slow to import, like the next
            from hateviz.api import requirements

            with flag_names(call):
                required = requirements.parse(require, getattr(Workspace, function.__name__, None))
            if asks and not yes and (sys.stdin.isatty() or not only_at_terminal):
                _confirm(asks.format(**flags) if isinstance(asks, str) else _question(asks, call, flags))
            # Whatever a library prints must not mix with the JSON.
            with redirect_stdout(sys.stderr), flag_names(call):
                place = call.obj
                with (
                    output.progress_bar() as bar,
                    Workspace(place.folder, database=place.database, progress=bar) as workspace,
                ):
                    result = function(workspace, **flags)
                unmet = requirements.failures(required, result)
            output.finish(result, json, show)
            if unmet:
                print("\n".join(map(output.escaped, unmet)), file=sys.stderr)
                raise typer.Exit(UNMET)

        first, *declared = signature(function).parameters.values()
        switches = {"yes": Yes, "json": AsJson} if asks else {"json": AsJson}
        added = [Parameter(key, first.kind, default=False, annotation=kind) for key, kind in switches.items()]
        added.append(Parameter("require", first.kind, default=None, annotation=Require))
        parameters = [Parameter("call", first.kind, annotation=typer.Context), *declared, *added]
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return group.command(name or function.__name__.replace("_", "-"), cls=cls, help=function.__doc__)(run)

    return register


def pairs(items: Sequence[str] | None, flag: str) -> dict[str, str]:
    for item in items or ():
        if "=" not in item:
            raise HatevizError(f"{flag} {quoted(item)} has no equals sign. Write it as {flag} NAME=VALUE.")
    return {key.strip(): value.strip() for key, _, value in (item.partition("=") for item in items or ())}


def _question(asks: Callable[..., str], context: typer.Context, flags: dict[str, Any]) -> str:
    from hateviz import Workspace  # slow to import

    with flag_names(context), Workspace(context.obj.folder, database=context.obj.database) as workspace:
        return asks(workspace, **flags)


def _confirm(question: str) -> None:
    if not question:
        return
    print(f"{output.escaped(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise HatevizError("Nothing was changed. Answer y, or give --yes.")


def run_command(commands: typer.Typer, arguments: Sequence[str]) -> int:
    output.prepare_streams()
    logging.getLogger("hateviz").handlers = [output.WarningHandler()]
    try:
        return int(commands(list(arguments) or ["--help"], prog_name="hateviz", standalone_mode=False) or 0)
    except HatevizError as error:
        message = str(error)
    except typer.TyperException as error:
        message = " ".join(getattr(error, "format_message", error.__str__)().split()) + " See --help."
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except MemoryError:
        message = "There is not enough memory. Close other programs, or work on a part of the data."
    except OSError as error:
        if error.errno == errno.EPIPE:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        message = (
            f"{error.filename or 'A file'}: {error.strerror or error}. "
            f"Check the path, its permissions and the free space."
        )
    print("\n".join(map(output.escaped, message.split("\n"))), file=sys.stderr)
    return REFUSED
