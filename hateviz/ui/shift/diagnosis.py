"""The top of the Shift page: which two splits, and the diagnosis in sentences."""

import streamlit as st
from markupsafe import Markup

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.summary import FALL, Finding, summarise
from hateviz.schema import TRAIN
from hateviz.ui.components import class_mapping, screen
from hateviz.ui.components.markup import TARGET_COLOUR, bar, glossed, h, joined, link, quiet, table
from hateviz.ui.shift.causes import TABS, place_of
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.scope import Scope


def choose_pair(scope: Scope) -> Pair | None:
    """At first the target is the sidebar's split."""
    storage, splits = scope.storage, list(scope.data.splits)
    others = [name for name in storage.dataset_names() if name != scope.data.name and storage.dataset(name).tasks]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = address.select("From", "source", splits, TRAIN, width=180, help="What the model learned from.")
        dataset = (
            address.select("To dataset", "other", [scope.data.name, *others], clears=["target"], width=180)
            if others
            else scope.data.name
        )
        is_across = dataset != scope.data.name
        targets = list(storage.dataset(dataset).splits) if is_across else [split for split in splits if split != source]
        if not targets:
            return None
        usual = scope.split if scope.split in targets and not is_across else targets[-1]
        target = shift.counterpart(scope, dataset, address.select("To", "target", targets, usual, width=180))
        is_foreign = is_across and set(target.task.classes) - set(scope.task.classes)
        mapping = class_mapping.ask(target.task, scope.task) if is_foreign else {}
    return Pair(scope.at(source), target, mapping)


def _to_errors(pair: Pair) -> Markup:
    if pair.is_across:
        return link("Apply the run there", "data", place_of(pair.target, tab="models"), "hv-link")
    return link("Its errors", "errors", place_of(pair.target), "hv-link")


def _next_step(pair: Pair, found: Diagnosis, findings: list[Finding]) -> Markup:
    alarms = {finding.cause for finding in findings if finding.alarm}
    target = pair.target
    if len(found.classes) < 2:
        return link("Next: add a second class", "data", place_of(pair.source, tab="classes"), "hv-go")
    if found.texts and not found.meanings_tested and not found.too_little:
        lacking = target if found.shares else pair.source
        return link("Next: label some random rows", "relabel", place_of(lacking, queue="unlabelled"), "hv-go")
    if pair.is_across and FALL in alarms:
        return link(
            "Next: apply the run there, to see and repair its errors", "data", place_of(target, tab="models"), "hv-go"
        )
    if target.has_predictions and target.split != TRAIN and (costs.MEANINGS in alarms or {FALL, costs.TEXTS} <= alarms):
        return link("Next: label the rows that repair the run", "relabel", place_of(target, queue="repair"), "hv-go")
    if found.leaks.target_in_source.conflicting and not pair.is_across:
        return link("Next: settle the conflicting copies", "relabel", place_of(target, queue="conflicts"), "hv-go")
    if target.has_predictions and costs.SHARES in alarms:
        return link("Next: move the threshold", "errors", place_of(target, tab="threshold"), "hv-go")
    return link("Next: look for wrong labels", "relabel", place_of(pair.source, queue="suspect"), "hv-go")


def summary(pair: Pair, found: Diagnosis) -> str:
    """Returns the tab of the most important cause."""
    findings = summarise(found)

    def item(finding: Finding) -> Markup:
        more = (
            link("Details", None, {"tab": finding.cause}, "hv-link")
            if finding.cause in TABS
            else _to_errors(pair)
            if finding.cause == FALL
            else ""
        )
        return h(
            '<li class="{}"><span class="{}">{}</span>{}</li>',
            "alarm" if finding.alarm else "",
            "hv-quotes" if finding.alarm and finding.cause in (costs.MEANINGS, costs.TEXTS) else "",
            glossed(finding.sentence),
            more,
        )

    sentences, chart = (
        st.columns([2, 1], gap="large") if found.fall and found.fall.ci[0] > 0 else (st.container(), None)
    )
    with sentences:
        screen.show(
            h(
                '<ul class="hv-findings">{}</ul><p style="margin:.7rem 0">{}</p>',
                joined(map(item, findings)),
                _next_step(pair, found, findings),
            ),
            key="summary",
        )
        if found.sampled:
            screen.note(
                f"Copies are counted in every row; word statistics come from {found.sampled:,} random rows of each "
                f"split."
            )
    if chart and found.fall:
        whole = found.fall.reference_macro_f1 - found.fall.target_macro_f1
        rows = (
            [
                h(
                    "{}<br>{}",
                    link(costs.CAUSES[cost.cause], None, {"tab": cost.cause}, "hv-link")
                    if cost.cause in TABS
                    else costs.CAUSES[cost.cause],
                    quiet(f"{cost.ci[0]:+z.2f} to {cost.ci[1]:+z.2f}"),
                ),
                bar(cost.macro_f1 / whole, TARGET_COLOUR, f"{cost.macro_f1:+z.2f}"),
            ]
            for cost in sorted(found.fall.costs, key=lambda cost: (cost.cause == costs.UNEXPLAINED, -cost.macro_f1))
        )
        with chart:
            screen.show(
                table(f"What each cost, of {whole:.2f}", ["Cause, 95% interval", "Macro-F1 lost"], rows), key="costs"
            )
    return next((finding.cause for finding in findings if finding.cause in TABS and finding.alarm), costs.TEXTS)
