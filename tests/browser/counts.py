"""A count that is a link must open exactly as many rows."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.analysis.corpora import corpus, tagged

_COUNT = re.compile(r"(?:\d+% of |Relabel |Read the )?([\d,]+)(?: of [\d,]+| cop(?:y|ies)|\s*\d+% of the row)?")


def plant_a_shift(workspace):
    """The dataset `d` and the run `r`. Test has a changed term with a rider, copies, and unlabelled rows."""
    source, target = corpus(600, 0), corpus(400, 1)
    marked = (source.label == 1) & (source.index % 2 == 0)
    source = tagged(tagged(source, "#Tag", marked), "#rider", marked)
    target = tagged(
        tagged(target, "#Tag", target.index % 3 == 0), "#rider", (target.index % 6 == 0) | (target.index % 50 == 1)
    )
    workspace.import_data("d", source)
    target = target.assign(label=target.label.astype(str).where(target.index % 10 > 0))
    workspace.import_data("d", pd.concat([target, source[:20]]), split="test")
    workspace.train("d", name="r")


def opens_what_it_counts(user, within):
    """Follows each linked count in that part of the page, and comes back. Returns how many there were."""
    links, followed = user.page.locator(f"{within} [data-act]"), 0
    expect(links.first).to_be_visible()
    for index, text in enumerate(links.all_inner_texts()):
        if not (count := _COUNT.fullmatch(text.strip())):
            continue
        user.click(links.nth(index))
        if user.page.locator("h1").inner_text() == "Relabel":
            expect(user.page.locator(".hv-labeller")).to_contain_text(re.compile(rf"\b{count[1]} left"))
        else:
            expect(user.page.locator(".hv-count")).to_have_text(re.compile(rf"^{count[1]} rows?$"))
        user.back()
        followed += 1
    return followed
