"""Plots as plain data, which the report draws as SVG and `charts` draws with matplotlib."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Literal

from bench_harness._views.numbers import title_of

# Okabe and Ito's colours, which readers with colour blindness can tell apart. Violet and brown, which show on a dark
# page too, stand for their black and yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8E6FD8", "#A6761D")
GREY = "#8a919c"
MOST_STEPS = 6


@dataclass(frozen=True, kw_only=True)
class Axis:
    """An axis from `low` to `high`, with the text of each tick by its place."""

    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def over(cls, title: str, values: Iterable[float]) -> "Axis":
        """An axis with round ticks that holds all these values."""
        known = list(values)
        least = min(known)
        most = max(known)
        rough = (most - least or abs(most) or 1) / MOST_STEPS
        power = 10 ** floor(log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = floor(least / step)
        last = max(first + 1, ceil(most / step))
        places = [number * step for number in range(first, last + 1)]
        return cls(title=title, low=places[0], high=places[-1], ticks={place: f"{place:g}" for place in places})

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True, kw_only=True)
class Point:
    """A point, with the interval of its `y` if it has one. In the report it says `words` and leads to `link`."""

    x: float
    y: float
    low: float | None = None
    high: float | None = None
    words: str = ""
    link: str = ""
    colour: str = ""
    """Its series's, if empty."""


@dataclass(frozen=True, kw_only=True)
class Series:
    """Points that are drawn alike. A `curve` has no markers, and `dots` have no line."""

    name: str
    """What the legend says. A series without a name is left out of it."""
    points: Sequence[Point]
    shape: Literal["line", "curve", "dots", "bars"] = "line"
    colour: str = ""
    dashes: int = 0
    """Which pattern of dashes the line has. The first is solid."""
    link: str = ""
    bar_width: float = 0


@dataclass(frozen=True, kw_only=True)
class Plot:
    """Some series on two axes. `note` says how to read them."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str = ""


def axis_title(metric: str, unit: str) -> str:
    """A number's name with its unit, which for a fraction is percent."""
    return title_of(metric, unit or "%")


def factor_of(unit: str) -> int:
    """What a number is multiplied by on an axis."""
    return 1 if unit else 100
