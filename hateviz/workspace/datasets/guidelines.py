"""A task's guideline: what people read beside the keys, and what an LLM is given as its policy."""

from hateviz.errors import HatevizError
from hateviz.workspace import preferences
from hateviz.workspace.connections.connection import LONGEST_POLICY, connection_of
from hateviz.workspace.scope import Scope


def _name(scope: Scope) -> str:
    return f"guideline/{scope.data.stored(scope.task.name).id}"


def guideline(scope: Scope) -> str:
    return preferences.get(scope.storage, scope.data, _name(scope))


def set_guideline(scope: Scope, text: str) -> None:
    if len(text) > LONGEST_POLICY:
        raise HatevizError(f"The guideline is past the limit of {LONGEST_POLICY:,} characters. Shorten it.")
    preferences.put(scope.storage, scope.data, _name(scope), text)


def other_policy(scope: Scope) -> str:
    """The policy of the run in view, if it has one that is not the guideline."""
    connection = connection_of(scope.run) if scope.run in scope.runs_of_task() and scope.run else None
    return connection.policy if connection and connection.policy != guideline(scope).strip() else ""


def follow_policy(scope: Scope, policy: str) -> bool:
    """Make a new policy the guideline too, unless that would lose a text that no run holds. Says whether it is."""
    policies = {connection.policy for run in scope.runs_of_task() if (connection := connection_of(run))}
    if is_followed := guideline(scope).strip() in {"", policy, *policies}:
        set_guideline(scope, policy)
    return is_followed
