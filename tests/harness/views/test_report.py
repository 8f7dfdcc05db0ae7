import shutil
from pathlib import Path

import pytest

import bench_harness as bench
from analysed import registry, twins_run
from support import TOY_PLUGIN, write_card, write_lines

HOSTILE = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"> $x^$"


@pytest.fixture
def open_page():
    """Opens a file in headless Chromium. Any console error or request for another file fails the test."""
    api = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with api.sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda x: x.url.startswith("data:") or x.url.endswith(".html") or faults.append(x.url))
        yield lambda path: page.goto(Path(path).resolve().as_uri()) and page
        assert faults == []


def test_the_browser_filters_18000_examples_and_shows_markup_as_text(open_page):
    rows = [
        {"text": f"note {n}", "label": n % 3 == 0, "doc": n % 60, "shelf": ["top", "<b>low</b>"][n % 2]}
        for n in range(18_000)
    ]
    rows[7]["text"] = HOSTILE
    card = write_card(data={"test": write_lines("rows.jsonl", rows)}, inputs=["text"], label="label", group="doc")
    guesses = [{"id": f"test-{n + 1}", "scores": {"label": 0.9 if n % 6 == 0 else 0.1}} for n in range(18_000)]
    page = open_page(bench.report(bench.score(card, write_lines("p.jsonl", guesses), name=HOSTILE), out="r.html"))
    count = page.locator("output")
    assert count.inner_text() == "1 to 25 of 18,000 examples" and page.locator("li").count() == 25
    page.click("text=Next")
    assert count.inner_text().startswith("26 to 50")
    page.select_option("[name=outcome]", "wrong")
    assert count.inner_text().endswith("of 3,000 examples")
    page.select_option("[name=tag]", label="shelf: top")
    assert count.inner_text() == "No example matches."
    page.select_option("[name=outcome]", "")
    page.select_option("[name=tag]", label="shelf: <b>low</b>")
    page.select_option("[name=label]", label="label")
    assert count.inner_text().endswith("of 3,000 examples")
    page.select_option("[name=label]", "")
    page.fill("[name=search]", "ONERROR")
    assert page.locator("li dd").first.inner_text() == HOSTILE
    assert page.title() == "bench report"
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_the_charts_of_both_papers_are_drawn_and_saved(open_page, tiny):
    registry = bench.Registry(files=[TOY_PLUGIN])
    runs = [bench.run("ecb", model="toy", shots=shots, sample=True, registry=registry) for shots in (0, 2)]
    runs.append(bench.run("openpi", model=tiny("encoder"), prompter="zero", sample=True, options={"model.epochs": 2}))
    page = open_page(bench.report(*runs, out="r.html", charts="charts"))
    titles = " ".join(page.locator("figcaption").all_inner_texts())
    wanted = ["against shots", "against recall", "Calibration", "by gold label", "Training", "by mention-type"]
    for title in [*wanted, "by entity-type", "by template", "by frequency", "by semantic-type", "by label"]:
        assert title in titles
    assert page.locator("li mark").count() >= 25
    pdfs = list(Path("charts").glob("*.pdf"))
    assert len(pdfs) == len(list(Path("charts").glob("*.svg"))) == page.locator("figure").count()
    assert all(path.read_bytes().startswith(b"%PDF") for path in pdfs)


def test_chains_units_and_unlike_definitions(open_page, cluster_runs):
    priced = twins_run("priced", task__twins=10)
    options = {"metric.clusters.singletons": False}
    other = bench.score("task.yaml", "merged.jsonl", reader="clusters", options=options)
    page = open_page(bench.report(*cluster_runs, other, priced, out="r.html", registry=registry()))
    clusters, without_singletons, twins = page.locator("section").all()
    assert "singletons=false" in without_singletons.locator("h2").inner_text()
    assert "singletons" in clusters.locator(".notes").inner_text()
    assert "6.000" in twins.locator("table").inner_text()
    clusters.locator("[name=system]").select_option(label="merged")
    clusters.locator("[name=outcome]").select_option("wrong")
    assert clusters.locator("output").inner_text().endswith("of 6 examples")
    cells = clusters.locator("li").first.locator("td").all_inner_texts()
    assert cells[-2:] == ["[She]1 fed [<b>it</b>]2.", "[She]1 fed [<b>it</b>]1."]
