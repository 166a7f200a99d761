"""The examples in the manual and in docstrings run, and its links lead somewhere."""

import doctest
import importlib
import re
import shutil
from pathlib import Path

import pytest

from docs import build_api

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.stem)
def test_the_examples_on_a_page_run(page, tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/noisy.flac", tmp_path)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page, "exec"), namespace)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_docstrings_hold(name):
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert (failed, attempted > 0) == (0, True)


def test_the_api_reference_is_up_to_date():
    assert build_api.PAGE.read_text("utf-8") == build_api.page(), "run python docs/build_api.py"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    def targets(page):
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
        return {(page.parent / link).resolve() for link in links}

    assert [link for page in PAGES for link in targets(page) if not link.exists()] == []
    assert {page.resolve() for page in (ROOT / "docs").glob("*.md")} <= targets(PAGES[0])
