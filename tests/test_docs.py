"""The docs' examples run, and their links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(<!-- not run -->\n)?```python\n(.*?)```", re.DOTALL)
LINK = re.compile(r'\]\((?!http)([^)#]+)|src="([^"]+)"')


def examples(page):
    return [code for skipped, code in EXAMPLE.findall(page.read_text(encoding="utf-8")) if not skipped]


# The examples of release 0.2.0, as they were. Those that still stand in the docs need no second run.
RELEASED = [
    page for page in sorted(ROOT.glob("tests/released/examples/*")) if examples(page) not in map(examples, PAGES)
]


@pytest.mark.parametrize("page", [*filter(examples, PAGES), *RELEASED], ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GYM_ARCADE_DATA", str(tmp_path / "data"))
    script = tmp_path / "example.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = [link or image for link, image in LINK.findall(page.read_text(encoding="utf-8"))]
    assert [target for target in targets if not (page.parent / target).exists()] == []
