"""How good is this model, on which split, and what should I look at first?"""

import streamlit as st

from hateviz.progress import Progress
from hateviz.ui import scores, screen, shell, sidebar
from hateviz.workspace import advice, scoring


def report(progress: Progress) -> bytes:
    from hateviz.workspace.report import render  # slow to import

    return render(view, with_text, progress).encode()


shell.enter()
view = sidebar.view()
found = scoring.scores(view)
screen.first_lead(advice.headline(view))
screen.note(view.data.about)
if steps := advice.advise(view):
    screen.show(scores.advice_list(steps), key="advice")
if found:
    screen.show(scores.by_split(view, found), key="by-split")
if own := scoring.score(view):
    screen.show(scores.by_class(view, own.current), key="by-class")
screen.show(scores.label_counts(view), key="counts")
if own:
    with st.container(horizontal=True, vertical_alignment="center"):
        with_text = not st.checkbox("Leave all texts out of the report")
        screen.download("Download a report", "report.html", report, help="One offline HTML file for a colleague.")
