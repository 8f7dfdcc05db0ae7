"""How long `bench report` takes to write, and how quickly its page answers at 18,000 examples. It needs Chromium."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import bench_harness as bench
import scaling
from measuring import scratch, timed, verdict

MANY = 18_000
MODELS = {"ecb": ("sieve", "logreg", "majority"), "openpi": ("logreg", "majority", "random")}

# Does something on the page, and returns the milliseconds until its result has been drawn.
TIMED_ACTION = """async ([name, value]) => {
  const control = document.querySelector(`[name=${name}]`);
  const started = performance.now();
  if (control.matches("button")) {
    control.click();
  } else {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - started;
}"""
ACTIONS = {
    "turning a page": ("next", ""),
    "choosing an outcome": ("outcome", "disagree"),
    "choosing a label": ("label", "coreferent"),
    "a search": ("search", "police"),
}


def write_report(runs: list[bench.Run], out: Path) -> float:
    """The seconds that the whole command takes."""
    command = [sys.executable, "-m", "bench_harness", "report", *(run.id for run in runs), "--out", str(out)]
    _, seconds = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    return seconds


def large_runs() -> list[bench.Run]:
    """Two sets of rules, and a few-shot run that has five prompts for each example."""
    shared = {"split": "train", "limit": MANY, "options": {"task.validated_only": False}}
    few_shot = bench.run("ecb", model="instant", shots=4, registry=bench.Registry(files=[scaling.__file__]), **shared)
    return [few_shot, bench.run("ecb", model="sieve", **shared), bench.run("ecb", model="string-match", **shared)]


def time_the_page(path: Path) -> None:
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=program).new_page()
        _, seconds = timed(lambda: page.goto(path.as_uri() + "#at=examples", timeout=0))
        verdict("seconds to open it", seconds, at_most=3)
        for action, control in ACTIONS.items():
            verdict(f"ms for {action}", page.evaluate(TIMED_ACTION, control), at_most=200)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ.update(scratch(folder))
        out = Path(folder, "report.html")
        for task, models in MODELS.items():
            runs = [bench.run(task, model=model) for model in models]
            verdict(f"seconds to report three runs of {task} test", write_report(runs, out), at_most=8)
        seconds = write_report(large_runs(), out)
        print(f"three runs of {MANY:,} examples: {seconds:.1f} s to write {out.stat().st_size / 1e6:.1f} MB")
        time_the_page(out)
