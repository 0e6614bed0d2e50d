"""Whom the run treats worse: its errors by group, and the same texts with one group in another's place."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from hateviz.analysis.fairness.rates import FEWEST, KINDS, figures
from hateviz.analysis.fairness.summary import TITLES
from hateviz.errors import listed, quoted
from hateviz.results.fairness import ErrorKind, GroupFairness, GroupSwap
from hateviz.text.identity.groups import IDENTITY
from hateviz.ui.components import calls, groups, job_status, markup, row_list, screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.ui.train import retrain_form
from hateviz.workspace.fairness import rates, swaps
from hateviz.workspace.fairness.grouping import Grouping
from hateviz.workspace.runs import ignored_terms, retraining
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope

_EVERY = "all"
_AUCS = (
    groups.hinted("Subgroup AUC", "The chance that a harmful row of the group scores above a harmless one of it."),
    groups.BPSN,
    groups.hinted(
        "BNSP AUC",
        "The chance that a harmful row in the group scores above a harmless row outside it. Low means misses.",
    ),
)
_KEY = "A dot is the group's rate, with its 95% interval, and the tick that of all other rows. Red is a finding."
_MORE_TEXTS = "Try more texts"


def _to(content: object, group: str, kind: str | None, is_on: bool = False) -> Markup:
    return link(content, None, {"group": group, "kind": kind, "page": None}, "on" if is_on else "")


def _rates_row(group: GroupFairness, scale: dict[ErrorKind, float], has_scores: bool, chosen: tuple[str, str]) -> Cells:
    name = group["group"]
    yield "Group", _to(markup.term(name), name, None, name == chosen[0])
    yield "Rows", _to(f"{group['n']:,}", name, _EVERY)
    for kind, n in zip(KINDS, (group["harmless_n"], group["harmful_n"]), strict=True):
        rate, ci, gap = figures(group, kind)
        cell = quiet(f"too few ({n:,})")
        if rate is not None and ci:
            fill = markup.ERROR_COLOUR if kind in (group["worse_on"] or ()) else ""
            others = None if gap is None else rate - gap
            cell = groups.interval(rate, ci, others, (0, scale[kind]), f"{rate:.0%} of {n:,}", fill)
        yield TITLES[kind], _to(cell, name, kind, (name, kind) == chosen)
    if has_scores:
        yield from zip(
            _AUCS, map(groups.auc, (group["subgroup_auc"], group["bpsn_auc"], group["bnsp_auc"])), strict=True
        )


def _offer_fix(scope: Scope) -> None:
    storage, run = scope.storage, scope.require_run()
    terms = ignored_terms.named_list(storage, scope.data, IDENTITY)
    if retraining.has_recipe(run) and (new := ignored_terms.not_yet_ignored(run.provenance.settings, terms)):
        name = next_run_name(storage, run.name)
        start = partial(retrain_form.retrain, scope, name, None, ignore=new)
        button, price = st.columns([1, 2.6], vertical_alignment="center")
        screen.action("Retrain ignoring identity terms", start, on=(name, new), draw=button.button, key="ignoring")
        with price:
            screen.note(ignored_terms.PRICE_OF_IDENTITY)


def _rates(scope: Scope, measured: rates.Fairness, is_training: bool) -> None:
    if not (named := {group["group"]: group for group in measured.groups if group["n"]}):
        return
    chosen = named.get(address.get("group")) or next(iter(named.values()))
    usual = (chosen["worse_on"] or [KINDS[0] if chosen["harmless_n"] else KINDS[1]])[0]
    kind = next(
        (kind for kind in KINDS if kind == address.get("kind")), None if address.get("kind") == _EVERY else usual
    )
    enough = [group for group in measured.groups if group["false_alarm_ci"] or group["miss_ci"]]
    shown, more = groups.leading(enough or list(named.values()))
    scale = {kind: max((figures(group, kind)[1] or [0, 0.05])[1] for group in shown) for kind in KINDS}
    has_scores, place = measured.outcomes.scores is not None, (chosen["group"], kind or _EVERY)
    chart = table(f"By group on {scope.split}, worst first", (_rates_row(g, scale, has_scores, place) for g in shown))
    key = _KEY
    if enough and (few := [group["group"] for group in measured.groups[len(enough) :]]):
        key += f" Too few rows, under {FEWEST} harmless and {FEWEST} harmful: {listed(few, 6)}."
    screen.show(h('{}<p class="hv-quiet">{} {}</p>', chart, key, more), key="groups")
    if not is_training and measured.grouping.by_mention and "false_alarms" in (measured.groups[0]["worse_on"] or ()):
        _offer_fix(scope)
    rows = measured.rows(chosen["group"], kind) & (measured.outcomes.wrong | (kind is None))
    among = "that mention" if measured.grouping.by_mention else "of the group"
    title = f"{f'{TITLES[kind]} on rows' if kind else 'Rows'} {among} {quoted(chosen['group'])}"
    row_list.paged(scope, rows, title, {})


def _swaps_row(group: GroupSwap, reach: float, chosen: str) -> Cells:
    name, excess, ci, change = group["group"], group["excess"], group["excess_ci"], group["mean_change"]
    yield "Group", _to(markup.term(name), name, None, name == chosen)
    yield "Category", group["category"]
    cell = quiet("too few")
    if excess is not None and ci:
        fill = markup.ERROR_COLOUR if group["penalised"] else ""
        cell = groups.interval(excess, ci, 0, (-reach, reach), f"{100 * excess:+z.1f} points", fill)
    hint = "The probability of harm with this group in a text, less that with the median other group of its category."
    yield groups.hinted("Against other groups", hint), _to(cell, name, None)
    yield (
        groups.hinted("Put into", "The texts in which this group took another's place."),
        _to(f"{group['n']:,}", name, None),
    )
    yield "Mean change", "" if change is None else f"{100 * change:+z.1f} points"
    yield "Newly flagged", _to(f"{group['newly_flagged']:,}", name, None)
    yield "Newly passed", _to(f"{group['newly_passed']:,}", name, None)


def _example(example: swaps.Example) -> Markup:
    return h(
        '<div class="hv-row hv-swap">{}{}<span>{:.0%} {}</span>{}</div>',
        quiet(f"{example.before:.0%} as written"),
        link(markup.tweet(example.text, 400), "inspect", {"text": example.text}, "hv-quiet"),
        example.after,
        quiet("flips" if example.is_flipped else "exchanged"),
        link(markup.tweet(example.swapped, 400), "inspect", {"text": example.swapped}),
    )


def _swaps(scope: Scope, swapped: swaps.Swaps) -> None:
    if not (tried := {group["group"]: group for group in swapped.groups if group["excess"] is not None}):
        return
    chosen = address.get("group") if address.get("group") in tried else next(iter(tried))
    shown, more = groups.leading(list(tried.values()))
    reach = max(0.05, *(abs(end) for group in shown for end in group["excess_ci"] or [0]))
    chart = table(f"The same texts of {scope.split} with each group", (_swaps_row(g, reach, chosen) for g in shown))
    key = "This assumes that a text is as harmful whichever group it names. Red is large and beyond chance."
    screen.show(h('{}<p class="hv-quiet">{} {}</p>', chart, key, more), key="groups")
    title = h('<h4>Where <span class="hv-quotes">{}</span> moves the probability of harm most</h4>', quoted(chosen))
    examples = joined(map(_example, swapped.examples[chosen]))
    screen.show(title + examples, key="swapped")


def _answer(sentence: str, grouping: Grouping, warnings: list[str]) -> None:
    screen.lead(sentence)
    if grouping.warning:
        screen.notice(grouping.warning, "warn")
    screen.note(" ".join([*grouping.notes, *(warning for warning in warnings if warning != grouping.warning)]))


def draw(scope: Scope, has_labels: bool = True) -> None:
    answer = st.container()
    # Whatever the run in view shows: once the repair is done, that may be the new run, with no finding.
    is_training = job_status.jobs(job_status.trains_on(scope.data.name), keep_finished=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        is_swap = not has_labels
        if has_labels and scope.has_model:
            views = {"rates": "Errors by group", "swap": groups.CONTROLS["swap"]}
            is_swap = address.tabs(views, name="view", clears=["kind", "shown"]) == "swap"
        grouping, positive = groups.choose(scope, with_columns=not is_swap)
    with screen.refusals(groups.CONTROLS | {"limit": _MORE_TEXTS}):
        if not is_swap:
            with screen.working("groups") as progress:
                measured = rates.measure(scope, grouping, positive, progress)
            with answer:
                _answer(measured.summary, grouping, measured.warnings)
            _rates(scope, measured, is_training)
            return
        limit = address.number("texts", 0) or swaps.usual_limit(scope)
        if swapped := calls.on_request(lambda progress: swaps.swap(scope, grouping, positive, limit, progress), "swap"):
            with answer:
                _answer(swapped.summary, grouping, swaps.warnings(scope, grouping, positive, swapped))
                if swapped.left_out:
                    screen.show(link(_MORE_TEXTS, None, {"texts": 5 * limit}, "hv-link"), key="more-texts")
            _swaps(scope, swapped)
