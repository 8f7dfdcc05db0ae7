"""Several runs as one row: their mean, with the interval of that mean where they share their examples."""

from collections.abc import Sequence
from statistics import fmean

from bench_harness._stats.significance import interval
from bench_harness._store.records import Estimate
from bench_harness._store.runs import Run


def mean_resamples(runs: Sequence[Run], metric: str) -> Sequence[float | None]:
    if len(runs) == 1:
        return runs[0].resamples.get(metric, ())
    if len({run.record.data_fingerprint for run in runs}) > 1:
        return ()
    draws = zip(*(run.resamples.get(metric, ()) for run in runs), strict=False)
    return [None if None in draw else fmean(filter(lambda x: x is not None, draw)) for draw in draws]


def mean_estimates(runs: Sequence[Run], metrics: Sequence[str]) -> dict[str, Estimate]:
    """Those of the metrics that every run has."""
    estimates = {}
    for name in (name for name in metrics if all(name in run.metrics for run in runs)):
        estimates[name] = runs[0].metrics[name]
        if len(runs) > 1:
            low, high = interval([x for x in mean_resamples(runs, name) if x is not None])
            value = fmean(run.metrics[name].value for run in runs)
            estimates[name] = Estimate(value=value, low=low, high=high, better=estimates[name].better)
    return estimates


def system_names(runs: Sequence[Run]) -> list[str]:
    """Each run's system, with the options that tell it from its namesakes or, failing those, its id."""
    names = []
    for run in runs:
        record = run.record
        others = [x.record for x in runs if x is not run and x.record.system == record.system]
        keys = dict.fromkeys(key for x in (record, *others) for key in x.set_by_user)
        differing = [key for key in keys if any(x.options.get(key) != record.options.get(key) for x in others)]
        given = {key.partition(".")[2]: record.options.get(key) for key in differing if key in record.set_by_user}
        shown = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in given.items()}
        words = [f"{key}={value if len(value) <= 20 else value[:19] + '…'}" for key, value in shown.items()]
        names.append(" ".join([record.system, *words]))
    return [name if names.count(name) == 1 else f"{name} ({run.id})" for name, run in zip(names, runs, strict=True)]
