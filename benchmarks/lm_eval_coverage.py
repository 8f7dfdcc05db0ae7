"""How many of lm-eval's shipped tasks can be run, judged by their configuration alone. No data is downloaded."""

from collections import defaultdict
from importlib.metadata import version

from bench_harness import some
from bench_plugins.lm_eval_tasks.finding import is_group, shipped_index
from bench_plugins.lm_eval_tasks.support import refusal


def main() -> None:
    tasks = [entry for entry in shipped_index().values() if not is_group(entry)]
    by_cause = defaultdict(list)
    for entry in tasks:
        by_cause[refusal(entry.cfg)].append(entry)
    taken = by_cause.pop("")
    print(f"lm-eval {version('lm-eval')}: {len(taken):,} of {len(tasks):,} tasks ({len(taken) / len(tasks):.1%})")
    print(f"  {sum(bool(entry.cfg.get('unsafe_code')) for entry in taken)} of them need task.run_unsafe_code=true")
    print(f"  {sum('class' in entry.cfg for entry in taken)} of them are Python classes, which no file describes")
    for cause, refused in sorted(by_cause.items(), key=lambda pair: -len(pair[1])):
        print(f"{len(refused):,} refused, as {cause}: {some(entry.name for entry in refused)}")


if __name__ == "__main__":
    main()
