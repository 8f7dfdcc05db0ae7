"""The docs' commands run, their links lead somewhere, and the generated pages are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, python

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted({*ROOT.glob("*/README.md"), *ROOT.glob("docs/**/*.md")}),
]
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


def runnable(page):
    text = page.read_text(encoding="utf-8")
    blocks = [code for language, title, code in BLOCK.findall(text) if language in ("sh", "python") and not title]
    if not blocks:
        return []
    downloads = any("flan-t5" in code or "gpt2" in code for code in blocks)
    return [pytest.param(page, marks=[pytest.mark.hub] if downloads else [], id=name_of(page))]


@pytest.mark.parametrize("page", [x for page in PAGES for x in runnable(page)])
def test_the_commands_run(page):
    Path("examples").symlink_to(ROOT / "examples")
    site = str(Path("site").resolve())
    pip = {"PIP_TARGET": site, "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    variables = {**pip, "PYTHONPATH": site, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, title, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            python("-c", code)
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", code], env=os.environ | variables, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "code", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    assert set(re.findall(r"\]\(([\w-]+\.md)\)", index)) == pages


def test_the_generated_pages_are_current():
    assert python(ROOT / "docs/publish", "--check").stdout == ""
