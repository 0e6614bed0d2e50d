"""The token by capsule heatmap."""

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import quoted
from hateviz.explain.results import Account
from hateviz.ui import markup, screen
from hateviz.ui.markup import h, joined

_MOST_WORDS = 80
_FULL_SHADE = 0.4
"""At the least, so that even couplings look faint."""


def _cell(value: float, strength: float, rgb: str, text: str = "") -> Markup:
    return h(
        '<td title="{}" style="background:rgba({},{})">{}</td>',
        f"{value:.3f}",
        rgb,
        f"{0.85 * min(strength, 1):.2f}",
        text,
    )


def routing(run: str, account: Account) -> None:
    found = next((row.routing for row in account.rows if row.routing), None)
    read = [index for index, word in enumerate(found.couplings[-1]) if word][:_MOST_WORDS] if found else []
    if not found or not read:
        return
    steps, slot = len(found.couplings), st.container()
    step = (
        st.slider(
            "Routing iteration",
            1,
            steps,
            steps,
            key=f"iteration-{run}-{steps}",
            width=320,
            help="At the first, every word is coupled evenly to all capsules.",
        )
        if steps > 1
        else 1
    )
    values = np.array([found.couplings[step - 1][index] for index in read])
    top, largest_effect = (
        max(_FULL_SHADE, *(max(found.couplings[-1][index]) for index in read)),
        max(map(abs, found.effects)) or 1,
    )

    def row(capsule: int) -> Markup:
        length, effect = found.lengths[capsule], found.effects[capsule]
        couplings = joined(_cell(value, value / top, "111,91,181") for value in values[:, capsule])
        ends = _cell(length, 0.5 * length, "128,136,148", f"{length:.2f}") + _cell(
            effect, 0.6 * abs(effect) / largest_effect, "178,24,43" if effect > 0 else "33,102,172", f"{effect:+.3f}"
        )
        return h("<tr><th>Capsule {}</th>{}{}</tr>", capsule + 1, couplings, ends)

    words = joined(
        h('<th class="word"><span>{}</span></th>', markup.term(account.tokens[index].shown[:18])) for index in read
    )
    ends = h(
        '<th class="end"><abbr title="How strongly the capsule fires, from 0 to 1.">Length</abbr></th>'
        '<th class="end"><abbr title="How far the probability of {} falls without this capsule.">Effect</abbr></th>',
        quoted(account.explained),
    )
    key = h(
        '<div class="hv-legend"><i style="background:linear-gradient(90deg,transparent,rgba(111,91,181,.85))">'
        "</i>0 to {}. Each word's couplings add up to 1.</div>",
        f"{top:.2f}",
    )
    with slot:
        screen.show(
            h(
                '<h4>Coupling of each word to each capsule, in {}, at iteration {} of {}</h4><div class="hv-table">'
                '<table class="hv-heat">{}<tr><th></th>{}{}</tr></table></div>{}',
                run,
                step,
                steps,
                joined(map(row, range(values.shape[1]))),
                words,
                ends,
                key,
            )
        )
