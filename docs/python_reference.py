"""Write `python.md` from the docstrings and the result types: `python -m docs.python_reference`."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

import hateviz

PAGE = Path(__file__).with_name("python.md")
PACKAGE = Path(hateviz.__file__).parent
INTRODUCTION = """\
# Python reference

This page is made from the docstrings, by `python -m docs.python_reference`. [Commands and API](reference.md) has a
worked example, and says what a program can rely on.

A `Location` is a path. A `Source` is a path, a data frame or a list of dicts. A result is a plain dict or a list of
them, and [Results](#results) lists the keys of each. A refusal raises `HatevizError` and changes nothing.
"""
_SECTION = re.compile(r"^(Args|Returns|Raises|Examples?):\n((?:(?: {4}.*)?(?:\n|$))+)", re.MULTILINE)


def _definitions(folder: str) -> dict[str, ast.stmt]:
    found = {}
    for file in sorted((PACKAGE / folder).glob("*.py")):
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef):
                found[node.name] = node
            elif isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("TypedDict("):
                found[ast.unparse(node.targets[0])] = node
    return found


def _section(match: re.Match[str]) -> str:
    title, body = match[1], dedent(match[2]).strip()
    if title == "Args":
        return re.sub(r"^(\w[\w, ]*):", r"- `\1`:", body, flags=re.MULTILINE) + "\n\n"
    return f"```python\n{body}\n```\n\n" if title.startswith("Example") else f"{title}: {body}\n\n"


def _prose(node: ast.ClassDef | ast.FunctionDef) -> str:
    return _SECTION.sub(_section, ast.get_docstring(node) or "").strip()


def _unquoted(annotation: ast.expr) -> str:
    return annotation.value if isinstance(annotation, ast.Constant) and annotation.value else ast.unparse(annotation)


def _signature(name: str, function: ast.FunctionDef) -> str:
    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults + given.kw_defaults
    parameters = [
        f"{parameter.arg}: {_unquoted(parameter.annotation)}" + (f" = {ast.unparse(default)}" if default else "")
        for parameter, default in zip(given.args + given.kwonlyargs, defaults, strict=True)
        if parameter.annotation
    ]
    if given.kwonlyargs:
        parameters.insert(len(parameters) - len(given.kwonlyargs), "*")
    returns = "" if function.name == "__init__" else f" -> {_unquoted(function.returns)}"
    if any(ast.unparse(decorator) == "property" for decorator in function.decorator_list):
        return f"{name}: {_unquoted(function.returns)}"
    line = f"{name}({', '.join(parameters)}){returns}"
    return line if len(line) <= 110 else f"{name}(\n" + "".join(f"    {p},\n" for p in parameters) + f"){returns}"


def _members(owner: ast.ClassDef) -> Iterator[str]:
    for node in owner.body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield from (f"### {node.name}", f"```python\n{_signature(node.name, node)}\n```", _prose(node))


def _keys(node: ast.stmt, results: dict[str, ast.stmt]) -> dict[str, str]:
    if isinstance(node, ast.Assign):
        fields = node.value.args[1]
        return {key.value: _unquoted(kind) for key, kind in zip(fields.keys, fields.values, strict=True)}
    inherited = [_keys(results[name], results) for base in node.bases if (name := ast.unparse(base)) in results]
    own = {ast.unparse(field.target): _unquoted(field.annotation) for field in node.body if hasattr(field, "target")}
    return {key: kind for keys in (*inherited, own) for key, kind in keys.items()}


def render() -> str:
    api, results = _definitions("api"), _definitions("results")
    workspace = api["Workspace"]
    constructor = next(node for node in workspace.body if getattr(node, "name", "") == "__init__")
    parts = [INTRODUCTION.strip(), "## Workspace", f"```python\n{_signature('Workspace', constructor)}\n```"]
    parts += [_prose(workspace), *_members(workspace)]
    for group in (api[ast.unparse(base)] for base in workspace.bases):
        subject = re.sub(r"Methods$", "", group.name).lower()
        parts += [f"## Workspace: {subject} methods", *_members(group)]
    parts += ["## load_model", f"```python\n{_signature('load_model', api['load_model'])}\n```"]
    parts.append(_prose(api["load_model"]))
    for name in ("Classifier", "Explanation"):
        parts += [f"## {name}", _prose(api[name]), *_members(api[name])]
    rows = [
        f"| `{name}` | "
        + ", ".join(f"`{key}: {kind}`" for key, kind in _keys(node, results).items()).replace("|", r"\|")
        for name, node in results.items()
        if not name.startswith("_")
    ]
    parts += ["## Results", "The keys are public. The types' names are for editors, and may change."]
    parts.append(" |\n".join(["| Type | Keys", "|---|---", *rows]) + " |")
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
