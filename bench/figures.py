"""Collects the figures of the benchmark in tables, and judges each by its target."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median

Unit = Callable[[float], str]


class Failure(Exception):
    """A command that the benchmark needs is missing, or did not succeed."""


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if abs(value) < 1 else f"{value:.2f} s"


def microseconds(value: float) -> str:
    return f"{value * 1e6:.1f} us"


def ratio(value: float) -> str:
    return f"{value:.2f}"


def percent(value: float) -> str:
    return f"{value * 100:.{2 if 0 < value < 0.01 else 1}f}%"


def megabytes(value: float) -> str:
    return f"{value / 1e6:,.{1 if value < 1e7 else 0}f} MB"


def count(value: float) -> str:
    return f"{value:,.0f}"


def fraction(value: float) -> str:
    return f"1/{1 / value:,.0f}"


@dataclass(frozen=True)
class Target:
    limit: float
    at_least: bool = False

    def is_met_by(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


@dataclass
class Table:
    """Rows and columns appear in the order in which they first get a figure."""

    sheet: "Sheet"
    title: str
    corner: str
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)

    def put(
        self,
        row: str,
        column: str,
        values: Sequence[float],
        unit: Unit,
        target: Target | None = None,
    ) -> None:
        """Shows the median of the values, by which the target is judged, and their range."""
        value = median(values)
        text, low, high = unit(value), unit(min(values)), unit(max(values))
        spread = f" ({low} to {high})" if low != high else ""
        if not target:
            cell = text + spread
        elif target.is_met_by(value):
            cell = f"{text}{spread} {'≥' if target.at_least else '≤'} {unit(target.limit)}"
            self.sheet.met += 1
        else:
            cell = f"**{text}{spread} {'<' if target.at_least else '>'} {unit(target.limit)}**"
            self.sheet.missed.append(f"{self.title}: {row}: {column}: {cell.strip('*')}")
        self.rows.setdefault(row, {})[column] = cell
        if column not in self.columns:
            self.columns.append(column)

    @contextmanager
    def attempt(self, row: str) -> Iterator[None]:
        """A failure inside leaves the row as it is, counts as a miss, and ends nothing else."""
        with self.sheet.attempt(f"{self.title}: {row}"):
            self.rows.setdefault(row, {})
            yield

    def markdown(self) -> str:
        columns = self.columns or ["Figure"]
        lines = [[self.corner, *columns], ["---"] * (1 + len(columns))]
        for row, cells in self.rows.items():
            cells = cells or {columns[0]: "**not measured**"}
            lines.append([row, *(cells.get(column, "") for column in columns)])
        return f"{self.title}:\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


class Sheet:
    """The tables of the section that is running, and the tally of all targets."""

    def __init__(self) -> None:
        self.met = 0
        self.missed: list[str] = []
        self.tables: list[Table] = []

    def table(self, title: str, corner: str) -> Table:
        self.tables.append(Table(self, title, corner))
        return self.tables[-1]

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A failure inside, even a fault of the benchmark's own, counts as a miss."""
        try:
            yield
        except Exception as reason:
            if not isinstance(reason, Failure):
                traceback.print_exc()
            self.missed.append(f"{name}: not measured: {reason}")
            print(self.missed[-1], flush=True)

    def section(self, name: str, measure: Callable[[], None]) -> str:
        """Returns, as Markdown, the tables that `measure` fills."""
        self.tables = []
        ending = ["**This section failed before its end.**\n"]
        with self.attempt(name):
            measure()
            ending = []
        return "\n".join([table.markdown() for table in self.tables] + ending)

    def close(self, took: float) -> None:
        print(f"{self.met} targets met, {len(self.missed)} missed, in {took / 60:.1f} minutes")
        for line in self.missed:
            print(f"  {line}")
