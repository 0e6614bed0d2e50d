"""A table of scores as a file. Markdown and LaTeX have a line for each run, and CSV one for each run and split."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.write import write_table
from hateviz.results.scores import TableEntry

FORMATS = {"CSV": ".csv", "Markdown": ".md", "LaTeX": ".tex"}

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "\u00b1": r"$\pm$",
    # After the end of a line, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


@dataclass(frozen=True)
class Grid:
    """Runs against splits."""

    entries: Sequence[TableEntry]

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(entry["split"] for entry in self.entries))

    @property
    def lines(self) -> list[list[TableEntry]]:
        runs = dict.fromkeys(entry["run"] for entry in self.entries)
        return [[entry for entry in self.entries if entry["run"] == run] for run in runs]

    @property
    def notes(self) -> dict[str, int]:
        """Each caveat's number."""
        caveats = dict.fromkeys(entry["caveat"] for entry in self.entries if entry["caveat"])
        return {caveat: number for number, caveat in enumerate(caveats, 1)}

    @property
    def caption(self) -> str:
        seeds = " For several seeds: their mean \u00b1 standard deviation, and an interval that allows for both."
        has_seeds = any(entry["seeds"] > 1 for entry in self.entries)
        return f"Macro-F1, with its 95% interval and the number of rows.{seeds if has_seeds else ''}"

    def about(self, entry: TableEntry) -> Iterator[tuple[str, str]]:
        """The headed cells that tell a line's run from the others."""
        if len({other["dataset"] for other in self.entries}) > 1:
            yield "Dataset", entry["dataset"]
        if len({other["task"] for other in self.entries}) > 1:
            yield "Task", entry["task"]
        if any(other["seeds"] > 1 for other in self.entries):
            yield "Seeds", str(entry["seeds"])

    def cells(self, escape: Callable[[str], str], mark: str) -> list[list[str]]:
        """The header, then the lines. `mark` is the form of a note's number."""

        def cell(entry: TableEntry) -> str:
            number = self.notes.get(entry["caveat"])
            return escape(f"{score_text(entry)} {detail_text(entry)}") + (mark.format(number) if number else "")

        header = ["Run", *(heading for heading, _ in self.about(self.entries[0])), *self.splits]
        rows = [list(map(escape, header))]
        for line in self.lines:
            names, scores = [line[0]["run"], *dict(self.about(line[0])).values()], {e["split"]: cell(e) for e in line}
            rows.append([*map(escape, names), *(scores.get(split, "") for split in self.splits)])
        return rows


def score_text(entry: TableEntry) -> str:
    return f"{entry['macro_f1']:.3f}" + ("" if entry["sd"] is None else f" \u00b1 {entry['sd']:.3f}")


def detail_text(entry: TableEntry) -> str:
    return f"({entry['ci'][0]:.3f} to {entry['ci'][1]:.3f}; {entry['n']:,})"


def _markdown(grid: Grid) -> list[str]:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#@!]|:(?=//)", r"\\\g<0>", " ".join(text.split()))

    header, *rows = grid.cells(escape, " [{}]")
    table = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return [*table, "", grid.caption, *(f"\n[{number}] {escape(note)}" for note, number in grid.notes.items())]


def _latex(grid: Grid) -> list[str]:
    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split())))

    cells = grid.cells(escape, "$^{{{}}}$")
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    notes = "".join(f" $^{{{number}}}${escape(note)}" for note, number in grid.notes.items())
    return [
        r"\begin{table}",
        r"\centering",
        rf"\begin{{tabular}}{{{'l' * len(cells[0])}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        rf"\caption{{{escape(grid.caption)}{notes}}}",
        r"\end{table}",
    ]


def write(path: Path, entries: Sequence[TableEntry]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        records = [{**entry, "ci_low": entry["ci"][0], "ci_high": entry["ci"][1]} for entry in entries]
        columns = ["run", "dataset", "task", "split", "n", "macro_f1", "ci_low", "ci_high", "seeds", "sd", "caveat"]
        write_table(path, columns, ([record[key] for key in columns] for record in records), spreadsheet_safe=True)
    elif render := {".md": _markdown, ".tex": _latex}.get(suffix):
        with atomic_write(path) as draft:
            draft.write_text("\n".join(render(Grid(entries))) + "\n", encoding="utf-8")
    else:
        raise HatevizError(f"A table cannot be written as {quoted(path.name)}. End the name in .csv, .md or .tex.")
