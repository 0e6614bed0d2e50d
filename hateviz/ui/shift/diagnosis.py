"""The top of the Shift page: which two splits, and the diagnosis in sentences."""

import streamlit as st
from markupsafe import Markup

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.summary import FALL, Finding, causes_of, summarise, surely_holds
from hateviz.schema import TRAIN
from hateviz.ui.components import class_mapping, screen
from hateviz.ui.components.markup import TARGET_COLOUR, bar, glossed, h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.shift.causes import place_of, tab_of
from hateviz.ui.shift.split_map import PICKED
from hateviz.ui.state import address
from hateviz.workspace.datasets.splitting import is_held_out
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.advice import split_to_label
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.scope import Scope


def choose_pair(scope: Scope) -> Pair | None:
    """At first the target is the sidebar's split."""
    storage, splits, dataset = scope.storage, list(scope.data.splits), scope.data.name
    others = [name for name in storage.dataset_names() if name != dataset and storage.dataset(name).tasks]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = address.select("From", "source", splits, TRAIN, PICKED, width=180, help="What the model learned from.")
        if others:
            dataset = address.select("To dataset", "other", [dataset, *others], clears=["target", *PICKED], width=180)
        is_across = dataset != scope.data.name
        targets = list(storage.dataset(dataset).splits) if is_across else [split for split in splits if split != source]
        if not targets:
            return None
        usual = scope.split if scope.split in targets and not is_across else targets[-1]
        target = shift.counterpart(scope, dataset, address.select("To", "target", targets, usual, PICKED, width=180))
        is_foreign = is_across and set(target.task.classes) - set(scope.task.classes)
        if (mapping := class_mapping.choose(target.task, scope.task) if is_foreign else {}) is None:
            st.stop()
    return Pair(scope.at(source), target, mapping)


def _next_step(pair: Pair, diagnosis: Diagnosis, findings: list[Finding]) -> tuple[str, str, dict[str, str]]:
    """What to do, on which page, and that page's parameters."""
    target, causes, alarms = pair.target, causes_of(findings), {found.cause for found in findings if found.alarm}
    if len(diagnosis.classes) < 2:
        return "name the classes", "relabel", place_of(pair.source)
    if diagnosis.texts and not diagnosis.meanings_tested and not diagnosis.too_little:
        lacking = target if diagnosis.shares else pair.source
        return "label some random rows", "relabel", place_of(lacking, queue="unlabelled")
    if diagnosis.meanings_tested and not diagnosis.representative and target.has_predictions:
        return "label an audit, which stands for the split", "relabel", place_of(target, queue="audit")
    if (first := next(iter(causes), None)) == costs.NOISE and not is_held_out(target.split):
        return "look for its wrong labels", "relabel", place_of(target, queue="suspect")
    if pair.is_across and FALL in alarms:
        return "apply the run there, to see and repair its errors", "data", place_of(target, tab="models")
    ranking_holds = diagnosis.labelling is not None and surely_holds(diagnosis.labelling)
    if target.has_predictions and first == costs.GUIDELINE and ranking_holds:
        return "move the threshold", "errors", place_of(target, tab="threshold")
    needs_repair = costs.GUIDELINE in alarms or costs.MEANINGS in alarms or {FALL, costs.TEXTS} <= alarms
    if target.has_predictions and target.split != TRAIN and needs_repair:
        return "label the rows that repair the run", "relabel", place_of(split_to_label(target), queue="repair")
    if diagnosis.leaks.target_in_source.conflicting and not pair.is_across and not is_held_out(target.split):
        return "settle the conflicting copies", "relabel", place_of(target, queue="conflicts")
    if target.has_predictions and costs.SHARES in alarms:
        return "move the threshold", "errors", place_of(target, tab="threshold")
    return "look for wrong labels", "relabel", place_of(pair.source, queue="suspect")


def _finding(pair: Pair, finding: Finding) -> Markup:
    more = link("Details", None, {"tab": tab}, "hv-link") if (tab := tab_of(finding.cause)) else Markup()
    if finding.cause == FALL and pair.is_across:
        more = link("Apply the run there", "data", place_of(pair.target, tab="models"), "hv-link")
    elif finding.cause == FALL:
        more = link("Its errors", "errors", place_of(pair.target), "hv-link")
    quotes = "hv-quotes" if finding.alarm and finding.cause in (costs.MEANINGS, costs.TEXTS) else ""
    template = '<li class="{}"><span class="{}">{}</span>{}</li>'
    return h(template, "alarm" if finding.alarm else "", quotes, glossed(finding.sentence), more)


def _costs(fall: costs.Fall) -> Markup:
    whole = fall.reference_macro_f1 - fall.target_macro_f1

    def row(cost: costs.Cost) -> Cells:
        name = costs.CAUSES[cost.cause]
        lost = bar(cost.macro_f1 / whole, TARGET_COLOUR, f"{cost.macro_f1:+z.2f}")
        cause = link(name, None, {"tab": tab}, "hv-link") if (tab := tab_of(cost.cause)) else name
        yield "Cause, 95% interval", h("{}<br>{}", cause, quiet(f"{cost.ci[0]:+z.2f} to {cost.ci[1]:+z.2f}"))
        yield "Macro-F1 lost", lost if cost.macro_f1 else quiet("Not ruled out")

    # A cause that was not found costs exactly 0. It is worth a row only if it might cost something unseen.
    shown = (cost for cost in fall.costs if cost.macro_f1 or cost.ci[1] >= whole / 4)
    largest_first = sorted(shown, key=lambda cost: (cost.cause == costs.UNEXPLAINED, -cost.macro_f1))
    return table(f"What each cost, of {whole:.2f}", map(row, largest_first))


def summary(pair: Pair, diagnosis: Diagnosis, with_next_step: bool) -> str:
    """Returns the tab of the most important cause."""
    if warnings := shift.warnings(pair, diagnosis):
        screen.notice(" ".join(warnings))
    findings, sentences = summarise(diagnosis), st.container()
    if diagnosis.fall and diagnosis.fall.ci[0] > 0:
        sentences, chart = sentences.columns([2, 1], gap="large")
        with chart:
            screen.show(_costs(diagnosis.fall), key="costs")
    step, page, place = _next_step(pair, diagnosis, findings)
    items = joined(_finding(pair, finding) for finding in findings)
    onward = link(f"Next: {step}", page, place, "hv-go") if with_next_step else ""
    with sentences:
        screen.show(h('<ul class="hv-findings">{}</ul><p style="margin:.7rem 0">{}</p>', items, onward), key="summary")
    return next(filter(None, map(tab_of, causes_of(findings))), costs.TEXTS)
