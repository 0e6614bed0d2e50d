"""How quickly the app answers on HatEval, in Chromium, against an empty Streamlit app."""

import statistics
import sys
from collections.abc import Callable
from functools import partial

from benchmarks.common import publish, seconds, workspace_with
from hateviz.ui.state.address import PAGES
from tests.browser.harness import Visitor, app, chromium, serving
from tests.support import free_port

CLICK_UNTIL = """async ([target, done, changed]) => {
    const state = () => document.querySelector(done)?.textContent;
    const before = state(), start = performance.now();
    document.querySelector(target).click();
    while (!state() || (changed && state() === before)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""
PRESS = """async () => {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
    await new Promise(requestAnimationFrame);
    await new Promise(setTimeout);
    return (performance.now() - start) / 1000;
}"""
HEADLINE = ".st-key-lead [data-testid=stText]"
LAST_TO_APPEAR = {
    "overview": ".st-key-counts table",
    "errors": ".hv-count",
    "inspect": ".st-key-neighbours .hv-row",
    "shift": ".st-key-flips table",
    "relabel": ".hv-labeller [data-row]",
    "train": ".st-key-retrain",
    "compare": ".st-key-by-slice table",
    "data": ".hv-count",
}


def click(user: Visitor, target: str, done: str, changed: bool = True) -> float:
    taken: float = user.page.evaluate(CLICK_UNTIL, [target, done, changed])
    user.settle()
    return taken


def median(measure: Callable[[int], float], times: int = 7) -> float:
    measure(times)
    return statistics.median(map(measure, range(times)))


def first_paint(browser: object, url: str, shown: str) -> float:
    user = Visitor(browser, url)
    taken = seconds(
        lambda: (
            user.page.goto(url, wait_until="commit"),
            user.page.wait_for_function(f"document.querySelector('{shown}')"),
        )
    )
    user.page.context.close()
    return taken


def visit(user: Visitor, name: str, _: int) -> float:
    user.go("Data" if name == "train" else "Train")
    return click(
        user,
        f"[data-testid=stSidebar] [data-testid=stElementContainer]:nth-child({list(PAGES).index(name) + 2}) a",
        LAST_TO_APPEAR[name],
        False,
    )


def open_row(user: Visitor, n: int) -> float:
    user.go("Errors")
    return click(user, f".hv-row:nth-child({n + 2}) > a", ".hv-words", False)


def main() -> None:
    with workspace_with("hateval", shipped_runs=True) as workspace, chromium() as browser:
        (empty := workspace.path / "empty.py").write_text("import streamlit as st\nst.title('Empty')\n")
        command = [sys.executable, "-m", "streamlit", "run", empty, "--server.port", str(port := free_port())]
        with serving(command, port) as url:
            cold = first_paint(browser, url, "h1")
            bare = median(lambda _: first_paint(browser, url, "h1"), 5)
        rows = [("An empty Streamlit app: first paint", bare)]
        with app(workspace.path) as url:
            ours_cold = first_paint(browser, url, HEADLINE)
            for name, shown in (("first paint, with its answer", HEADLINE), ("all of it", LAST_TO_APPEAR["overview"])):
                rows.append((f"Overview: {name}", median(lambda _, shown=shown: first_paint(browser, url, shown), 5)))
            user = Visitor(browser, url).open("errors")
            rows.append(
                ("A click on a matrix cell", median(lambda n: click(user, f'[data-cell="{n % 2}-1"] a', ".hv-row")))
            )
            rows.append(("A click on a row, until it is explained", median(partial(open_row, user))))
            rows += [
                (f"Going to {title}, warm", median(partial(visit, user, name), 3)) for name, (title, _) in PAGES.items()
            ]
            user.go("Relabel")
            rows.append(
                (
                    "A key on Relabel, until the next text",
                    median(lambda _: (user.page.evaluate(PRESS), user.settle())[0]),
                )
            )
    table = [[name, f"{time:.2f}", f"{time / bare:.2f}x"] for name, time in rows]
    table.insert(
        2, ["Overview: first paint after the server starts", f"{ours_cold:.2f}", f"{ours_cold / cold:.2f}x, both cold"]
    )
    publish("pages", ["On HatEval", "Seconds", "Against the empty app"], table)


if __name__ == "__main__":
    main()
