"""What Inspect adds for a function, a server or an LLM."""

from hateviz.ui.components import calls, markup, screen
from hateviz.ui.components.markup import chip, h
from hateviz.ui.inspect.subject import Subject
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.models.connecting import llm_answers
from hateviz.workspace.scope import Scope


def reply(scope: Scope, text: str) -> None:
    if answer := llm_answers(scope, [text]).get(text):
        title = "The LLM's answer and reason" if answer.scores else "The LLM named no class, so this text is unscored"
        words = markup.tweet(answer.reply, 1000) if answer.reply else markup.quiet("Its reply was empty.")
        screen.show(h('<h4>{}</h4><div class="hv-guideline">{}</div>', title, words))


def stored_verdict(scope: Scope, subject: Subject) -> None:
    """The page's answer, until the model has been asked about the text's words."""
    row = subject.row if subject.is_as_stored else None
    if row is None or row.predicted is None:
        screen.lead("The run has no stored prediction for this text.")
        return
    label = h(", {} the label is {}", "and" if row.label == row.predicted else "but", chip(scope.task, row.label))
    screen.lead(h("The run says {}{}.", chip(scope.task, row.predicted), label if row.label >= 0 else ""))


def is_ready(scope: Scope, subject: Subject, label: int | None, key: str) -> bool:
    """Whether the text can be explained with no call. If not, this offers to make them."""
    if not is_connected(scope.require_run()):
        return True
    versions = [subject.original, *([subject.row.text] if subject.row else [])]
    with screen.refusals():
        return bool(calls.on_request(lambda _: explanations.prepare(scope, subject.text, label, versions), key, True))
    return False
