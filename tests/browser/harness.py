"""The real app in real Chromium. The benchmarks and the manual's pictures use this too."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT, free_port, hateviz, python, unavailable

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
_IS_ON = """(name) => {
    const focused = document.activeElement;
    return focused.matches("a, button, input") && (focused.ariaLabel || focused.innerText).trim().endsWith(name)
        && !focused.ariaLabel?.startsWith("Help");
}"""
_GO_TO = "url => { history.replaceState({}, '', url); dispatchEvent(new PopStateEvent('popstate')) }"
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        unavailable("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def serving(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **{"cwd": ROOT, **options}) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            assert server.poll() is None, "the server did not start"
            yield f"http://localhost:{port}"
        finally:
            server.kill()


def app(folder, *arguments, port=None):
    port = port or free_port()
    return serving(
        hateviz(folder, "app", "--no-browser", "--port", port, *arguments),
        port,
        env=os.environ | {"no_proxy": "127.0.0.1,localhost"},
    )


def app_behind_link(link):
    """`hateviz app`, but it follows the link anew on each draw, so one server can serve many workspaces."""
    port = free_port()
    code = (
        "import os, streamlit as st\n"
        "run, link = st.App.run, sys.argv[2]\n"
        "st.App.run = lambda app, config: os.environ.update(HATEVIZ_WORKSPACE=link) or run(app, config=config)\n"
        "from hateviz.cli import main; main()"
    )
    return serving(python(code, "-w", link, "app", "--no-browser", "--port", port), port)


class Visitor:
    """One browser tab, which notes script errors and every request that leaves the app."""

    def __init__(self, browser, url, beside=None, **options):
        self.url, self.faults = url, beside.faults if beside else []
        options = {"viewport": {"width": 1440, "height": 900}, "reduced_motion": "reduce", **options}
        self.page = (beside.page.context if beside else browser.new_context(**options)).new_page()
        self.page.set_default_timeout(30_000)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on(
            "dialog",
            lambda dialog: (dialog.type == "beforeunload" or self.faults.append(dialog.message), dialog.accept()),
        )
        self.page.on(
            "request",
            lambda request: request.url.startswith((url, "data:", "blob:")) or self.faults.append(request.url),
        )
        self.main = self.page.get_by_test_id("stMain")

    def open(self, name="", **address):
        self.page.goto(f"{self.url}/{name}?{urlencode(address)}")
        return self.settle()

    def follow(self, name="", **address):
        """Like `open` in a tab that is open already, at an eighth of the cost: it goes there as Back would."""
        self.page.evaluate(_GO_TO, f"{self.url}/{name}?{urlencode(address)}")
        return self.settle()

    def settle(self):
        """Wait until the page has stood finished for a moment."""
        self.page.wait_for_function(
            """(start) => {
                const drawn = '[data-test-script-state=notRunning] :is(h1, [data-testid=stException])';
                const done = document.querySelector(drawn)
                    && !document.querySelector('[data-testid=stSkeleton]');
                if (!done || window.calm?.start !== start) window.calm = { start, since: Date.now() };
                return Date.now() - window.calm.since > 350;
            }""",
            arg=time.time(),
        )
        assert not self.page.get_by_test_id("stException").count()
        assert not self.page.get_by_text("hit an error in hateviz").count(), self.page.url
        return self

    def go(self, title):
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        expect(self.page.locator("h1")).to_have_text(title)
        return self.settle()

    def back(self):
        self.page.go_back()
        return self.settle()

    def reload(self):
        self.page.reload()
        return self.settle()

    def second_tab(self):
        """Another tab of the same browser, on the same address."""
        other = Visitor(None, self.url, beside=self)
        other.page.goto(self.page.url)
        return other.settle()

    def click(self, target):
        """`target` is a control's text, or a locator."""
        self._control(target).click()
        return self.settle()

    def double_click(self, target, after_redraw=False):
        """With `after_redraw`, the second click lands on whatever the first has brought under the pointer."""
        if after_redraw:
            self.click(target).page.mouse.down(click_count=2)
            self.page.mouse.up(click_count=2)
        else:
            self._control(target).dblclick(delay=40)
        return self.settle()

    def _control(self, text):
        if not isinstance(text, str):
            return text
        return (
            self.page.locator(
                ":is([data-testid=stMain], [data-testid=stPopoverBody], [role=dialog]) :is(a, button, label)"
            )
            .filter(has=self.page.get_by_text(text, exact=True))
            .or_(self.main.locator("a, button").get_by_text(text, exact=True))
            .filter(visible=True)
            .first
        )

    def tab_to(self, name):
        """By the keyboard alone, to the first control whose text or label ends so."""
        for _ in range(200):
            self.page.keyboard.press("Tab")
            if self.page.evaluate(_IS_ON, name):
                return self
        raise AssertionError(f"The Tab key never reaches {name}")

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def fill(self, label, text):
        field = self.page.get_by_role("textbox", name=label, exact=True).first
        field.fill(text)
        field.blur()
        return self.settle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").first.set_input_files(paths)
        expect(self.main).to_contain_text(paths[0].suffix)
        return self.settle()

    def download(self, text):
        with self.page.expect_download() as started:
            self.main.get_by_role("button").filter(has=self.page.get_by_text(text, exact=True)).click()
        return started.value.path()

    def sees(self, text):
        expect(self.main).to_contain_text(text)
        return self

    def row_to_label(self):
        return self.page.locator(".hv-labeller [data-row]").get_attribute("data-row")
