"""Reports, as a real browser shows them."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pypdf
import pytest
from browser import COLLISIONS
from command_line import refused, rows_of, run
from PIL import Image
from samples import arrays, save, write_class_folders, write_encoder
from selenium.webdriver.common.print_page_options import PrintOptions

AWKWARD = ['<b>&"', "Меланома", "</svg><script>console.error(1)</script>", "x" * 90]
REPORT = ("--report", "report.html")


def faults(browser, width):
    browser.open("report.html", width)
    collisions = browser.run(COLLISIONS)
    return browser.messages + collisions + [x for x in browser.urls() if not x.startswith("data:")]


def shown(browser):
    """The report's text, once it has proved sound on a wide screen and a narrow one."""
    for width in (360, 1100):
        assert faults(browser, width) == []
    assert (
        browser.run("return document.querySelectorAll('script, [href^=http], [src^=http]').length")
        == 0
    )
    assert not re.search(r"\b(nan|inf)\b", Path("report.html").read_text())
    return browser.run("return document.body.innerText")


def verdict(browser):
    shown(browser)
    return browser.run("return document.querySelector('.verdict').textContent")


def headings(browser):
    return browser.run("return [...document.querySelectorAll('h3')].map(x => x.textContent)")


def first_page_is_one_sheet(browser):
    browser.run("document.querySelectorAll('body > :not(.front)').forEach(x => x.remove())")
    for size in (PrintOptions.A4, PrintOptions.LETTER):
        paper = PrintOptions()
        paper.set_page_size(size)
        printed = base64.b64decode(browser.driver.print_page(paper))
        if len(pypdf.PdfReader(io.BytesIO(printed)).pages) != 1:
            return False
    return True


def write_classes(name, count, each, seed=0):
    labels = np.arange(count * each) % count
    centres = np.random.default_rng(99).normal(size=(count, 24)) * 0.7 + 1
    features = centres[labels] + np.random.default_rng(seed).normal(size=(len(labels), 24))
    classes = (AWKWARD + [f"class {c}" for c in range(count)])[:count]
    sources = np.array(AWKWARD[:2])[np.arange(len(labels)) // count % 2]
    groups = [f"secret-{seed}-{i // (2 * count)}-{label}" for i, label in enumerate(labels)]
    np.savez(name, features=features, labels=labels, classes=classes, source=sources, group=groups)
    return name


def test_the_checks_notice_a_faulty_page(browser):
    Path("report.html").write_text(
        '<img src="http://127.0.0.1:1234/x.png"><script>console.error("bad")</script>'
        '<p style="position:absolute;top:0">one</p><p style="position:absolute;top:0">two</p>'
    )
    found = str(faults(browser, 500))
    assert all(sign in found for sign in ("x.png", "bad", "['two', 'one']"))


@pytest.mark.parametrize("count", [2, 8, 100])
def test_evaluate(browser, count):
    run("fit", write_classes("support.npz", count, 40), "-o", "model.cset")
    test = write_classes("<i>test.npz", count, 30, 1)
    result = json.loads(run("evaluate", "model.cset", test, "--json", *REPORT).stdout)
    text = shown(browser)
    sentence = verdict(browser)
    assert "For each class, the set holds the true label for at least 90% of new patients" in text
    assert f"{result['coverage']:.1%}" in sentence
    assert sentence.endswith(
        ("agrees with the guarantee.", "within sampling variation of the guarantee.")
    )
    assert all(name in text for name in [*AWKWARD[:count], "<i>test.npz"])
    assert "secret" not in text
    assert f"{result['size']:.2f}\nof {count} labels" in text
    assert headings(browser) == [
        "Workload against misses",
        *("By class", "By source", "By set size", "Set sizes by class", "Which labels share sets"),
        *("Coverage", "Set size", "Uncertainty", "Familiarity"),
        *("The support set", "Each class", "Each answer"),
        *["Confusion matrix"] * (count <= 16),
    ]
    # The first class's bar spans the interval that counts its groups once.
    start, bar = browser.run(
        "const [axis, row] = document.querySelectorAll('.row');"
        "return [[...axis.querySelectorAll('text')].pop().textContent,"
        " ['x', 'width'].map(key => parseFloat(row.children[1].children[2].getAttribute(key)))]"
    )
    start = float(start.rstrip("%")) / 100
    drawn = start + np.cumsum(bar) / 100 * (1 - start)
    assert drawn == pytest.approx(result["by_class"][AWKWARD[0]]["coverage_interval"], abs=0.002)
    assert first_page_is_one_sheet(browser)


def test_the_first_page_counts_what_predict_decides(browser):
    outcome = ("--outcome", "<i>cancer=bcc,mel")
    run("fit", save("support.npz", 300), *outcome, "--confidence", 0.9, "-o", "model.cset")
    rows = rows_of(run("predict", "model.cset", save("new.npz", 1000, 1)).stdout)
    decisions = [row["decision"] for row in rows]
    missed = sum(row["decision"] == "other" and row["label"] != "nv" for row in rows)
    run("evaluate", "model.cset", "new.npz", *REPORT)
    assert (
        shown(browser)
        .splitlines()[2]
        .startswith(
            f"Of 1,000 patients, {decisions.count('other')} are cleared of <i>cancer, "
            f"{decisions.count('review')} go to review and "
            f"{decisions.count('<i>cancer')} are referred. "
            f"667 of the 1,000 have <i>cancer, and {missed} of those are missed"
        )
    )
    points = browser.run("return document.querySelector('.front polyline').getAttribute('points')")
    drawn = np.array([point.split(",") for point in points.split()], float)
    expected = []
    for step in range(1, len(drawn)):
        at = rows_of(run("predict", "model.cset", "new.npz", "--alpha", step / 100).stdout)
        cleared = [row["label"] for row in at if row["decision"] == "other"]
        expected.append([len(cleared) - cleared.count("nv"), len(cleared)])
    assert all(np.corrcoef(drawn[1:, k], np.array(expected)[:, k])[0, 1] > 0.9999 for k in (0, 1))
    assert first_page_is_one_sheet(browser)

    run("evaluate", "model.cset", "new.npz", "--prevalence", "<i>cancer=0.05,nv=0.95", *REPORT)
    assert "50 of the 1,000 have <i>cancer" in shown(browser)


def test_the_figures_count_what_predict_writes(browser):
    run("fit", save("support.npz", 90), "--alpha", 0.2, "-o", "model.cset")
    options = ("model.cset", save("new.npz", 900, 1), "--never-empty")
    run("predict", *options, "-o", "out.npz")
    run("evaluate", *options, *REPORT)
    shown(browser)
    out, labels = np.load("out.npz"), np.arange(900) % 3
    cells = browser.run(
        "return [...document.querySelectorAll('.heat td:not(.text)')].map(x => +x.textContent)"
    )
    assert cells == pytest.approx(
        [100 * x for c in range(3) for x in out["sets"][labels == c].mean(0)], abs=0.5
    )

    lines = browser.run(
        "return [...document.querySelectorAll('polyline')].filter(x => !x.closest('.front'))"
        ".filter(x => x.points.length > 2).map(x => x.getAttribute('points'))"  # No legend's key.
    )
    kept = [out["p_values"] > step / 100 + 1e-9 for step in range(1, 31)]
    expected = {
        0: [x[np.arange(900), labels].mean() for x in kept],
        2: [x.sum(1).mean() for x in kept],
    }
    for line, values in expected.items():
        heights = [-float(point.split(",")[1]) for point in lines[line].split()][:30]
        assert np.corrcoef(heights, values)[0, 1] > 0.9999


def test_the_first_sentence_says_when_the_promise_fails(browser):
    run("fit", save("support.npz", 300), "-o", "model.cset")
    odd = save("odd.npz", 300, features=np.random.default_rng(0).normal(size=(300, 20)))
    run("evaluate", "model.cset", odd, *REPORT)
    assert "too far below the guarantee" in verdict(browser)
    assert "Do not rely on it" in browser.run("return document.querySelector('.front').innerText")
    run("predict", "model.cset", odd, *REPORT)
    assert "the guarantee may not hold" in verdict(browser)
    run("predict", "model.cset", save("usual.npz", 300, 1), *REPORT)
    assert "no sign" in verdict(browser)
    for rows in (0, 1):
        run("predict", "model.cset", save("few.npz", rows, 1), *REPORT)
        assert ("no images" in shown(browser)) == (rows == 0)


def fit_on_images():
    labelled, encoder = write_class_folders("labelled"), write_encoder("encoder")
    run("fit", labelled, "--encoder", encoder, "-o", "m.cset")


def test_thumbnails_are_off_unless_asked_for(browser):
    fit_on_images()
    write_class_folders("new", 5, 1)
    Path("new/mel/0.png").rename("new/nv/misfiled.png")
    run("evaluate", "m.cset", "new", *REPORT)
    assert "misfiled" not in shown(browser)
    assert "image/" not in Path("report.html").read_text()

    run("evaluate", "m.cset", "new", *REPORT, "--thumbnails")
    text = shown(browser)
    assert re.search(r"Missed.*Label: nv\nSet: \w+\nnv/misfiled.png.*Least familiar", text, re.S)
    assert set(browser.run("return [...document.images].map(x => x.naturalWidth)")) == {16}
    refused("predict", "m.cset", "new", "--thumbnails", saying=["--report"], status=2)
    run("embed", "new", "--encoder", "encoder", "-o", "new.npz")
    refused("predict", "m.cset", "new.npz", *REPORT, "--thumbnails", saying=["no images"])
    refused("predict", "m.cset", "new.npz", "--report", "report.pdf", saying=[".html"], status=2)


def test_a_slides_map_has_each_tile_in_its_place_and_colour(browser):
    fit_on_images()
    layout = [["bcc", "mel", "nv"], ["nv", "nv", "bcc"]]
    tiles = [
        [Image.open(f"labelled/{name}/0.png").resize((16, 16)) for name in row] for row in layout
    ]
    Image.fromarray(np.vstack([np.hstack(row) for row in tiles])).save("slide.png")
    tiling = ("--slides", "always", "--slide-mpp", 1, "--mpp", 1, "--tile", 16)
    result = run("predict", "m.cset", "slide.png", *tiling, *REPORT, "--thumbnails")
    assert [row["prediction"] for row in rows_of(result.stdout)] == layout[0] + layout[1]
    shown(browser)
    assert headings(browser)[:2] == ["slide: predicted label", "slide: set size"]
    assert layout == browser.run(
        """const figure = document.querySelector('figure');
        const name = path => figure.querySelector(`.legend [fill="${path.getAttribute('stroke')}"]`)
          .closest('span').textContent;
        return [0, 1].map(y => [0, 1, 2].map(x => name([...figure.querySelectorAll('path')]
          .find(path => path.isPointInStroke(new DOMPoint(x + 0.5, y))))));"""
    )


def test_findings(browser):
    random = np.random.default_rng(0)
    for name in ("support", "new"):
        marks = random.random((300, 4)) < 0.3
        outputs = 0.3 * marks + 0.7 * random.random(marks.shape)
        np.savez(name, probabilities=outputs, labels=marks, classes=AWKWARD)
    run("fit", "support.npz", "-o", "model.cset")
    measured = json.loads(run("evaluate", "model.cset", "new.npz", "--json", *REPORT).stdout)
    text = shown(browser)
    assert f"{measured['all_ruled_out']:.1%}\nhave every finding ruled out" in text
    assert all(f"{one['specificity']:.1%}" in text for one in measured["by_finding"].values())
    run("predict", "model.cset", "new.npz", *REPORT)
    assert "could not be measured" in verdict(browser)


def test_compare(browser):
    run("compare", save("rows.npz", 300), "--protocol", "fca", "--seeds", 5, *REPORT)
    text = shown(browser)
    assert "adapt+scp (no guarantee)" in text
    assert {
        "Size against coverage: LAC, alpha 0.1",
        "Accuracy against labelled images",
        "Which labels share sets",
    } < set(headings(browser))

    sites = write_classes("sites.npz", 3, 120)
    run("compare", sites, "rows.npz", "--seeds", 1, "--methods", "ridge", *REPORT)
    assert "The mean of 2 data sets" in shown(browser)
    np.savez(sites, **{key: value for key, value in dict(np.load(sites)).items() if key != "group"})
    run("compare", sites, "--protocol", "ce-vits", "--seeds", 2, *REPORT)
    assert f"Uncertainty: expert:{AWKWARD[0]}" in shown(browser)
    assert base64.b64decode(browser.driver.print_page()).startswith(b"%PDF")


def test_explanations_and_a_log_over_time(browser):
    (write_class_folders("labelled", 20) / "mel").rename(f"labelled/{AWKWARD[0]}")
    run("fit", "labelled", "--encoder", write_encoder("encoder"), "-o", "model.cset")
    new = write_class_folders("new", 3, 1)
    run("predict", "model.cset", new, "--explain", "labelled", *REPORT)
    assert f"{AWKWARD[0]}/" in shown(browser)

    run("fit", save("support.npz", 150, classes=AWKWARD[:3]), "-o", "model.cset")
    for sign in (1, -1):
        features = sign * arrays(300, 1)["features"]
        new = save("new.npz", 300, 1, classes=AWKWARD[:3], features=features)
        run("predict", "model.cset", new, "--log", "log.jsonl")
    run("monitor", "model.cset", "log.jsonl", *REPORT)
    assert "began at about row" in verdict(browser)
    assert browser.run("return document.querySelectorAll('svg.plot').length") == 4
