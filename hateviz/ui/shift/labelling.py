"""The evidence for a changed guideline and for noise: how each split labels texts that look alike."""

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.labelling import Band, Labelling
from hateviz.analysis.shift.summary import why_not_judged
from hateviz.ui.components import charts, markup, screen
from hateviz.ui.components.markup import SOURCE_COLOUR, TARGET_COLOUR, bar, h
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.runs.training_data import SplitRows


def _figures(diagnosis: Diagnosis, found: Labelling) -> str:
    (least, most), (low, high) = (100 * np.array(ci) for ci in (found.moved_ci, found.ranking_lost_ci))
    return (
        f"Among like texts, the guideline alone moves the share of {diagnosis.class_title(found.label)} in "
        f"{diagnosis.target} by {100 * found.moved:+z.0f} points ({least:+z.0f} to {most:+z.0f}). The strength of the "
        f"ranking changes by {-100 * found.ranking_lost:+z.0f}% ({-high:+z.0f}% to {-low:+z.0f}%)."
    )


def bands(pair: Pair, diagnosis: Diagnosis) -> None:
    if not (found := diagnosis.labelling):
        screen.note(f"The guideline and noise cannot be judged: {why_not_judged(diagnosis)}.")
        return
    screen.show(markup.glossed(_figures(diagnosis, found)), key="labelling")
    name, numbers = diagnosis.class_title(found.label), range(1, len(found.bands) + 1)

    def cell(number: int, rows: SplitRows, members: list[int], share: float) -> Markup:
        title, positions = f"Rows of {rows.scope.split} in band {number}", rows.positions[members]
        content = bar(share, markup.colour(found.label), f"{share:.0%} of {len(members):,}")
        return screen.rows_link(content, rows.scope, title, positions, css="")

    def row(number: int, band: Band) -> Cells:
        yield "Band", str(number)
        yield h("In {}", diagnosis.source), cell(number, pair.source_rows, band.source_rows, band.source_share)
        yield h("In {}", diagnosis.target), cell(number, pair.target_rows, band.target_rows, band.target_share)

    left, right = st.columns(2, gap="large")
    with left:
        lines = [
            charts.line(diagnosis.source, numbers, [band.source_share for band in found.bands], SOURCE_COLOUR, "dash"),
            charts.line(diagnosis.target, numbers, [band.target_share for band in found.bands], TARGET_COLOUR),
        ]
        axes: dict[str, dict[str, object]] = {"x": {"dtick": 1}, "y": {"tickformat": ".0%", "range": [-0.02, 1.02]}}
        charts.draw("bands", "How like texts are labelled", "Band", f"Labelled {name}", lines, 320, axes)
        screen.note(
            f"A classifier of {diagnosis.source} puts the texts in bands, from the least likely to be {name} "
            "to the most. Noise flattens the curve. Another guideline moves it up or down. Other class shares "
            "move it too, but they also move rows between the bands. Copies and rows with a changed term are left "
            "out, and each row counts by how like the other split's texts it is."
        )
    with right:
        screen.show(table(f"The share labelled {name}", map(row, numbers, found.bands)), key="band-rows")
