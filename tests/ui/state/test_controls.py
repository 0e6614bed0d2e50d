"""A message on a page names a control that is really there."""

import ast
import re
from collections import Counter

import pytest

from hateviz import Workspace
from hateviz.cli import app, run_command
from hateviz.ui.state.address import PAGES
from hateviz.ui.state.controls import ControlNaming
from tests.support import ROOT, posts


def nodes_in(*folders):
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def calls_of(name, nodes):
    return [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name]


def pattern_of(f_string):
    return "".join(re.escape(part.value) if isinstance(part, ast.Constant) else ".+" for part in f_string.values)


@pytest.fixture
def data_page(trained, open_page):
    trained.import_data("two tasks", posts(), label=["label", "topic"])
    trained.train("two tasks", name="both")
    return open_page("data")


def test_every_place_that_a_message_names_exists(data_page, open_page):
    naming = ControlNaming()
    in_sidebar = {control.label for control in [*data_page.sidebar.selectbox, *data_page.sidebar.text_input]}
    for argument in ("dataset", "run", "task", "split", "annotator"):
        assert naming.option(argument, None).removesuffix(" in the sidebar").strip("'") in in_sidebar

    places = {f"'{title}' on the Data page" for title in data_page.button_group(key="address-tab").options}
    places |= {f"'{title}' on the Train page" for title in open_page("train").button_group(key="address-tab").options}
    places |= {f"'{title}' on the Shift page" for title in open_page("shift").button_group(key="address-view").options}
    places |= {f"the {title} page" for title, _ in PAGES.values()}
    named = [call.args[0] for call in calls_of("operation", nodes_in("hateviz"))]
    operations = {name.value for name in named if isinstance(name, ast.Constant)}
    assert [name for name in operations if not hasattr(Workspace, name)] == []
    for name in [name for name in dir(Workspace) if name in operations or "page" in naming.operation(name)]:
        if command := re.fullmatch("the command `hateviz (.*)`", naming.operation(name)):
            assert run_command(app, [*command[1].split(), "--help"]) == 0, name
        else:
            assert naming.operation(name) in places


def test_each_label_that_a_form_gives_its_refusals_is_also_a_controls():
    nodes = nodes_in("hateviz/ui", "pages")
    given = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "controls"]
    given += [call.args[0] for call in calls_of("refusals", nodes) if call.args]
    values = [value for labels in given if isinstance(labels, ast.Dict) for value in labels.values]
    in_refusals = Counter(value.value for value in values if isinstance(value, ast.Constant))
    assert in_refusals
    anywhere = Counter(node.value for node in nodes if isinstance(node, ast.Constant))
    selects = [node for call in calls_of("select", nodes) for node in ast.walk(call.args[0])]
    patterns = [pattern_of(node) for node in selects if isinstance(node, ast.JoinedStr)]
    unwritten = [label for label, times in in_refusals.items() if anywhere[label] == times]
    assert [label for label in unwritten if not any(re.fullmatch(pattern, label) for pattern in patterns)] == []
