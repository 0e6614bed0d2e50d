"""How good is this model, on which split, and what should I look at first?"""

import streamlit as st

from hateviz.errors import quoted
from hateviz.progress import Progress
from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import estimates, label_sets, scores, screen, vectors, votes
from hateviz.ui.shift import stepper
from hateviz.workspace.diagnostics import advice, findings, guide
from hateviz.workspace.scores import estimation, evaluation
from hateviz.workspace.scores.label_sets import outcomes


def report(progress: Progress) -> bytes:
    from hateviz.workspace.diagnostics.report import render  # slow to import

    return render(scope, with_text, progress).encode()


def show_advice(slow: list[findings.Finding], key: str) -> None:
    if steps or slow:
        with slot:
            screen.show(scores.advice_list(findings.ranked(steps, slow)), key=key)


shell.enter()
scope = sidebar.scope()
by_split = evaluation.scores(scope)
of_set = outcomes(scope)
screen.first_lead(of_set.summary(scope.split) if of_set else advice.headline(scope))
screen.note(scope.data.about)
vectors.offer(scope.data)
if of_set:
    screen.note(scope.caveat)
    screen.show(label_sets.scores(scope, of_set), key="by-label")
    screen.show(label_sets.mistaken(scope, of_set), key="mistaken")
    screen.lead(f"For {quoted(scope.task.name)} alone, as a choice of yes or no: {advice.headline(scope)}", key="one")
if guide.is_needed(scope):
    stepper.draw(scope)
if estimate := estimation.if_audited(scope):
    estimates.by_class(scope, estimate)
steps, slot = advice.advise(scope), st.container(key="advice").empty()
view = f"findings-{scope.data.id, scope.run and scope.run.id, scope.task.name, scope.split}"
show_advice(st.session_state.get(view, []), "advice-known")
if by_split:
    screen.show(scores.by_split(scope, by_split), key="by-split")
if (score := evaluation.score(scope)) and (score.representative or not estimate):
    screen.show(scores.by_class(scope, score.current), key="by-class")
    votes.human_ceiling(scope)
screen.show(scores.label_counts(scope), key="counts")
if score:
    with st.container(horizontal=True, vertical_alignment="center"):
        with_text = not st.checkbox("Leave all texts out of the report")
        screen.download("Download a report", "report.html", report, help="One offline HTML file for a colleague.")
with screen.working("findings") as progress:
    latest = findings.find(scope, progress)
if latest != st.session_state.get(view, []):
    st.session_state[view] = latest
    show_advice(latest, "advice-new")
