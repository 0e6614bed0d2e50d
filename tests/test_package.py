"""The wheel works outside the checkout, and the manual's examples run."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from docs import python_reference
from hateviz import Workspace
from hateviz.cli import app
from tests.browser.harness import Visitor, chromium, serving
from tests.support import ROOT, free_port


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.slow
def test_the_wheel_opens_on_the_sample_with_an_empty_home(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    [wheel], site, port = tmp_path.glob("*.whl"), tmp_path / "site", free_port()
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--target", site, wheel],
        check=True,
    )
    environment = os.environ | {
        "PYTHONPATH": str(site),
        "HOME": str(tmp_path),
        "XDG_DATA_HOME": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    place = subprocess.check_output(
        [sys.executable, "-c", "import hateviz.places as p; print(p.SHIPPED)"], cwd=tmp_path, env=environment, text=True
    )
    assert place.strip() == str(site / "hateviz")
    assert (site / "hateviz" / "py.typed").is_file()
    command = [sys.executable, site / "bin" / "hateviz", "app", "--no-browser", "--port", str(port)]
    with serving(command, port, cwd=tmp_path, env=environment) as url, chromium() as browser:
        user = Visitor(browser, url).open().sees("Macro-F1 is").go("Inspect").sees("Capsule coupling")
        user.go("Train").page.locator(".st-key-train button").click()
        assert user.sees("Training linear: done").faults == []


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(examples("reference.md", "python")), {})
    assert "#CloseTheGates" in capsys.readouterr().out


def test_the_python_reference_is_that_of_the_docstrings():
    written = python_reference.PAGE.read_text(encoding="utf-8")
    assert written == python_reference.render(), "Run: python -m docs.python_reference"


def test_the_hateval_walk(command, real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = {}
    for line in "".join(examples("hateval.md", "sh")).splitlines():
        name, *rest = shlex.split(line)[1:]
        if name != "app":
            results[name] = command(name, *rest, *["--from", real_data / "tweeteval/hate"] * (name == "fetch"))
    assert results["compare"]["ci"][0] > 0.1


@pytest.mark.parametrize(
    "name", [command.name or command.callback.__name__.replace("_", "-") for command in app.registered_commands]
)
def test_each_command_is_in_the_reference_and_the_api(name):
    method = {"import": "import_data", "app": None}.get(name, name.replace("-", "_"))
    assert f"`{name}`" in (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert method is None or getattr(Workspace, method).__doc__


def test_every_page_of_the_manual_is_listed_and_every_link_leads_somewhere():
    readme, pages = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text(encoding="utf-8")] == []
    broken = []
    for page in [readme, *pages]:
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.is_file() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
