"""The Python in the README and the docs runs, page by page, in an empty folder."""

import re
from importlib.util import find_spec
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_ESM = re.compile(r"DistogramRegressor|LanguageModelClassifier|\"embedding\"")
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {}
    for block in BLOCK.findall(page.read_text("utf-8")):
        if NEEDS_ESM.search(block) and not find_spec("transformers"):
            pytest.skip("the rest of the page needs the esm extra")
        exec(compile(block, str(page), "exec"), namespace)
