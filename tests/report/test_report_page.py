import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from skaspf import DistanceMapRefiner, DistanceMapRegressor, Protein, TemplateRegressor
from skaspf.report import _page, write_report
from skaspf.report._words import LEVELS, doubtful_stretches, level_indices

NAME = "</title></script><img src=x onerror=\"document.title='ran'\"> {{ 7 * 7 }} & é"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
--disable-component-update --use-angle=swiftshader --enable-unsafe-swiftshader --window-size=1200,900
--virtual-time-budget=2000 --dump-dom"""

LISTENER = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script>"""
PROBE = """<script>
function pointAt(id, row, column) {
  const canvas = document.getElementById(id), box = canvas.getBoundingClientRect(), cell = box.width / canvas.width;
  const place = { clientX: box.left + (column + 0.5) * cell, clientY: box.top + (row + 0.5) * cell };
  for (const type of ["pointermove", "pointerup"]) canvas.dispatchEvent(new PointerEvent(type, place));
  return document.getElementById("tooltip").textContent;
}
const copy = new OffscreenCanvas(100, 100).getContext("2d");
copy.drawImage(document.querySelector("#viewer canvas"), 0, 0, 100, 100);
const found = {
  problems,
  title: document.title,
  heading: document.querySelector("h1").textContent,
  template: document.querySelector("#templates .name").textContent,
  images: document.images.length,
  inked: copy.getImageData(0, 0, 100, 100).data.filter((value, k) => k % 4 === 0 && value && value < 200).length,
  residues: document.querySelectorAll("#tracks .residue").length,
  hover: [pointAt("distance-map", 60, 9), pointAt("contact-map", 9, 60)],
  requests: performance.getEntriesByType("resource").length,
};
document.getElementById("show-truth").click();
setTimeout(() => (document.documentElement.textContent = `FOUND${JSON.stringify(found)}FOUND`));
</script>"""


@pytest.fixture(scope="module")
def query(sample):
    return replace(sample[14], id=NAME)


@pytest.fixture(scope="module")
def estimator(sample):
    return TemplateRegressor().fit([*sample[:6], replace(sample[15], id=NAME)])


@pytest.fixture(scope="module")
def page(query, estimator, tmp_path_factory):
    write_report(query, estimator, path := tmp_path_factory.mktemp("report") / "page.html", truth=query)
    return path.read_text("utf-8")


@pytest.fixture(scope="module")
def in_browser(page, tmp_path_factory):
    """What a script at the end of the page finds in headless Chromium."""
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    folder = tmp_path_factory.mktemp("browser")
    (folder / "page.html").write_text(page.replace("<body>", "<body>" + LISTENER, 1) + PROBE, "utf-8")
    flags = FLAGS.split()
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root otherwise
    command = [CHROMIUM, *flags, f"--user-data-dir={folder / 'profile'}", (folder / "page.html").as_uri()]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=180).stdout
    return json.loads(html.unescape(output.split("FOUND")[1]))


def data_of(page):
    return json.loads(re.search('id="data">(.*?)</script>', page)[1])


def scores_of(page):
    return {name: float(value) for name, value in re.findall(r'<th>([^<]+)</th><td class="number">([\d.]+)', page)}


def test_the_page_draws_itself_with_no_error_and_no_request(in_browser, query):
    assert (in_browser["problems"], in_browser["requests"]) == ([], 0)
    assert in_browser["inked"] > 200
    assert in_browser["residues"] == len(query)


def test_names_stay_text(in_browser):
    assert in_browser["heading"] == in_browser["template"] == NAME
    assert (in_browser["title"], in_browser["images"]) == (f"{NAME} · skaspf", 0)


def test_hovering_gives_the_values_of_that_pair(in_browser, query, estimator):
    methods = estimator.predict, estimator.predict_error, estimator.predict_contacts
    expected = [*(method([query])[0][60, 9] for method in methods), query.distance_map()[60, 9]]
    for text in in_browser["hover"]:
        assert {f"{query.sequence[k]}{k + 1}" for k in (9, 60)} < set(text.split())
        np.testing.assert_allclose([float(value) for value in re.findall(r"\d+\.\d+", text)], expected, atol=0.06)


def test_a_good_prediction_is_called_good_and_scores_well(page):
    assert "High confidence" in page
    assert scores_of(page)["TM-score"] > 0.8
    assert "<img" not in page.partition("<footer>")[0]


def test_a_guess_is_called_a_guess_and_has_no_scores_without_a_truth(sample, tmp_path):
    refiner = DistanceMapRefiner(DistanceMapRegressor(), n_starts=1).fit(sample[7:])
    write_report(sample[0], refiner, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Very low confidence" in page
    assert "No template was used" in page
    assert not scores_of(page)
    assert data_of(page)["truth"] is None


def test_the_truth_is_matched_by_alignment(query, estimator, page, tmp_path):
    shortened = Protein("shortened", query.sequence[8:], query.coordinates[8:])
    write_report(query.sequence, estimator, tmp_path / "page.html", truth=shortened)
    scores = scores_of((tmp_path / "page.html").read_text("utf-8"))
    assert scores["TM-score"] == pytest.approx(scores_of(page)["TM-score"], abs=0.05)


def test_another_protein_is_no_truth(sample, query, estimator, tmp_path):
    with pytest.raises(ValueError, match="not the protein that was predicted"):
        write_report(query, estimator, tmp_path / "page.html", truth=sample[6])
    assert not list(tmp_path.iterdir())


def test_a_long_chain_is_pooled(query, estimator, page, tmp_path, monkeypatch):
    monkeypatch.setattr(_page, "_MAX_CELLS", 50)
    write_report(query, estimator, tmp_path / "page.html")
    data = data_of((tmp_path / "page.html").read_text("utf-8"))
    assert data["block"] == 3
    assert len(data["distances"]) < len(data_of(page)["distances"]) / 8


def test_confidence_in_words():
    names = [LEVELS[k].name for k in level_indices(np.array([1, 0.7, 0.6, 0.4, 0]))]
    assert names == ["high", "high", "medium", "low", "very low"]
    assert doubtful_stretches(np.repeat([0.2, 0.8, 0.2, 0.8, 0.2], [5, 3, 2, 4, 6])) == [(1, 5), (15, 20)]
