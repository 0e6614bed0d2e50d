"""An explanation as HTML or SVG. The app, notebooks, reports and downloads all draw it from here."""

from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from hateviz.errors import HatevizError, quoted
from hateviz.explain.attributions import METHODS, LocalExplanation
from hateviz.explain.figure import shading, svg
from hateviz.explain.figure.heatmap import Heatmap
from hateviz.results.explanations import ExplanationResult

STYLE = Path(__file__).with_name("figure.css").read_text(encoding="utf-8")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, ""), autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.globals |= {"METHODS": METHODS, "STYLE": Markup(STYLE), "Heatmap": Heatmap, "shading": shading}


def _html(macro: str, *arguments: object) -> Markup:
    return Markup(shading.printable(getattr(_TEMPLATES.get_template("figure.html").module, macro)(*arguments)))


def attributions_html(explanation: LocalExplanation) -> Markup:
    """Needs `STYLE`, as `heatmap_html` does."""
    return _html("attributions", explanation)


def heatmap_html(heatmap: Heatmap, explanation: LocalExplanation) -> Markup:
    return _html("heatmap", heatmap, explanation.target_name)


@dataclass(frozen=True)
class Figure:
    """One text, as one run or two explain it."""

    by_run: dict[str, LocalExplanation]
    iteration: int | None = None
    """Of the capsules' routing. None is the last."""

    @property
    def first(self) -> LocalExplanation:
        return next(iter(self.by_run.values()))

    @property
    def iterations(self) -> int:
        return max(len(each.routing.couplings) if each.routing else 0 for each in self.by_run.values())

    def to_dict(self) -> ExplanationResult:
        result, *others = (explanation.to_dict(self.iteration) for explanation in self.by_run.values())
        if others:
            result["beside"] = others[0]
        return result

    def fragment(self) -> Markup:
        return _html("fragment", self)

    def file_content(self, name: str) -> bytes:
        """A stand-alone figure, of the kind that the file's name asks for."""
        if (suffix := Path(name).suffix.lower()) not in (".html", ".svg"):
            raise HatevizError(f"A figure cannot be saved as {quoted(name)}. End the name in .html or .svg.")
        return (svg.draw(self.by_run, self.iteration) if suffix == ".svg" else _html("page", self)).encode()
