"""Choosing the data to fit on and to tune on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from bench_harness._api.data import Example, take_groups
from bench_harness._api.options import Options, option
from bench_harness._util.errors import UserError
from bench_harness._util.hashing import seeded

if TYPE_CHECKING:
    from bench_harness._engine.plan import Plan


class FitOptions(Options):
    """The options of the section `fit`."""

    limit: int | None = option(None, "Fit on this many examples at most, a group at a time.", ge=1)
    tune_limit: int | None = option(None, "Choose epochs and thresholds on this many examples at most.", ge=1)
    tune_on: Literal["card", "held-out"] = option(
        "card",
        "The data to tune on. `card` takes the card's tuning split, unless that is absent or is being scored. "
        "`held-out` always takes training groups, so that dev and test are scored with one checkpoint.",
    )
    hold_out: float = option(0.15, "The share of training groups to hold out for tuning.", gt=0, lt=1)


@dataclass(frozen=True, kw_only=True)
class FitData:
    """The examples to fit on, those to tune on, and where the latter came from. Each is empty if it is not needed."""

    fit: Sequence[Example]
    tune: Sequence[Example]
    tuned_on: str


def choose_data(plan: "Plan") -> FitData:
    """The data to fit and to tune on. The tuning data never shares a group with the split being scored."""
    card = plan.data.card
    fit = plan.data.read(card.fit) if plan.fits else ()
    tune: Sequence[Example] = ()
    tuned_on = ""
    if plan.tunes and plan.tunes_on_card:
        tune = [example for example in plan.data.read(card.tune) if example.group not in plan.scored_groups]
        tuned_on = card.tune
    elif plan.tunes:
        kept, tune = _hold_out(plan)
        fit = kept if plan.fits else ()
        tuned_on = f"held out from {card.fit}"
    options = plan.fitting
    return FitData(fit=take_groups(fit, options.limit), tune=take_groups(tune, options.tune_limit), tuned_on=tuned_on)


def _hold_out(plan: "Plan") -> tuple[list[Example], list[Example]]:
    """The training examples in two parts: those that are kept for fitting, and those that are held out."""
    card = plan.data.card
    if not plan.data.has_gold(card.fit):
        raise UserError(f"{card.name} has no data to tune on but the split being scored.")

    def unit_of(example: Example) -> str:
        return example.tags.get(card.hold_out_by, example.group)

    examples = plan.data.read(card.fit)
    free = sorted({unit_of(example) for example in examples if example.group not in plan.scored_groups})
    if len(free) < 2:
        raise UserError(f"{card.name} has too few training groups to hold some out for tuning.")
    count = min(len(free) - 1, max(1, round(plan.fitting.hold_out * len(free))))
    held_units = set(seeded(plan.request.seed, "hold-out").sample(free, count))
    kept = [example for example in examples if unit_of(example) not in held_units]
    held = [example for example in examples if unit_of(example) in held_units]
    return kept, [example for example in held if example.group not in plan.scored_groups]
