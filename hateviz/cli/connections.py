"""Commands that connect a function, a server or an LLM."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hateviz.cli import common, output
from hateviz.cli.common import command, pairs

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace
    from hateviz.results.connections import Guideline

KeyEnv = Annotated[str | None, Option(metavar="VARIABLE", help="The environment variable that holds the key.")]


def _add(workspace: "Workspace", mapping: list[str] | None, **flags: Any) -> Any:
    return workspace.add_model(mapping=pairs(mapping, "--map"), **flags)


def _whether_to_send(workspace: "Workspace", dry_run: bool, **flags: Any) -> str:
    planned = None if dry_run else _add(workspace, dry_run=True, **flags)
    return f"{planned['warnings'][0]} Go on?" if planned and planned["sent"] else ""


@command(asks=_whether_to_send, only_at_terminal=True)
def add_model(
    workspace: "Workspace",
    dataset: Annotated[str, Option(help="The dataset to run it on.")],
    name: Annotated[str, Option(help="The new run's name; or a connected run's, to score more rows.")],
    python: Annotated[
        str | None, Option(metavar="MODULE:FUNCTION", help="A function of a list of texts. MODULE may be a .py file.")
    ] = None,
    url: Annotated[str | None, Option(help='A server that answers {"texts": [...]} with {"scores": [...]}.')] = None,
    chat: Annotated[str | None, Option(metavar="URL", help="The base URL of an OpenAI-compatible endpoint.")] = None,
    chat_model: Annotated[str | None, Option(metavar="NAME", help="The LLM's name there.")] = None,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="What the LLM is to apply. Else the task's guideline.")
    ] = None,
    split: Annotated[list[str] | None, Option(help="A split to score now. Else all of them.")] = None,
    limit: Annotated[int | None, Option(help="Only a random sample of this many rows.")] = None,
    task: common.TaskName = None,
    mapping: common.Map = None,
    key_env: KeyEnv = None,
    revision: Annotated[
        str | None, Option(metavar="NAME", help="Names the model's version, so that older answers are not reused.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how many texts would go where.")] = False,
) -> object:
    """Make a run of a Python function, a server or an LLM."""
    return _add(**locals())


def _whether_to_allow(workspace: "Workspace", run: str, revoke: bool, **_: Any) -> str:
    from hateviz.workspace.models.connecting import target_of_run  # slow to import

    title = target_of_run(workspace._storage.run(run)).title
    return "" if revoke else f"Allow this workspace to call {title}?"


@command(asks=_whether_to_allow)
def allow(
    workspace: "Workspace",
    run: common.RunName,
    key_env: KeyEnv = None,
    revoke: Annotated[bool, Option("--revoke", help="Take the permission away.")] = False,
) -> object:
    """Let this workspace call a run's function or address."""
    return workspace.allow(run, key_env=key_env, revoke=revoke)


def _show_guideline(result: "Guideline") -> None:
    print("\n".join(map(output.escaped, result["guideline"].splitlines())) or "None.")


@command(show=_show_guideline)
def guideline(
    workspace: "Workspace",
    dataset: common.DatasetName,
    task: common.TaskName = None,
    policy: Annotated[Path | None, Option(metavar="FILE", help="First replace it with this text.")] = None,
) -> object:
    """Print or set the guideline that people and LLMs label by."""
    return workspace.guideline(dataset, task=task, policy=policy)
