"""Names are planted in the input, and each output is searched for them.

docs/reference/files.md lists the outputs that are patient data. No other may hold one.
"""

import json
import zipfile
from pathlib import Path

import dicom_files
import numpy as np
import pandas as pd
import pytest
from command_line import run
from h5_files import write_h5
from samples import CLASSES, arrays, write_encoder
from serving import Server
from slide_files import HALF_A_MICROMETRE, tissue, write_tiff

PLANTED = "zq7"


def holds_a_name(path):
    texts = [path.read_bytes()]
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            texts = [archive.read(name) for name in archive.namelist()]
    forms = [f"{PLANTED}-".encode(code) for code in ("utf-8", "utf-32-le")]
    return any(form in text for form in forms for text in texts)


def write_images(name, count):
    random = np.random.default_rng(count)
    for k in range(count):
        pixels = random.integers(0, 3000, (14, 16), np.uint16) + 300 * (k % 3)
        path = f"{name}/{CLASSES[k % 3]}/{PLANTED}-{name}-{k}.dcm"
        dicom_files.write(
            path, pixels, PatientID=f"{PLANTED}-{name}{k}", PatientName=f"{PLANTED}-N"
        )
    return name


def write_slides(name, count):
    rows = []
    for k in range(count):
        tiles = arrays(60, count + k)["features"][k % 3 :: 3]
        path = write_h5(f"{PLANTED}-folder/{PLANTED}-{name}-{k}.h5", tiles)
        rows.append((path, CLASSES[k % 3], f"{PLANTED}-{name}{k}"))
    pd.DataFrame(rows, columns=["path", "label", "group"]).to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def printed(name, *words):
    Path(name).write_text(run(*words).stdout)


@pytest.mark.parametrize("kind", ["images", "tiles", "slides"])
def test_only_the_outputs_that_are_patient_data_hold_names(kind):
    write = write_images if kind == "images" else write_slides
    support, new = write("support", 90), write("new", 30)
    encoder = ("--encoder", write_encoder("encoder")) if kind == "images" else ()
    per = ("--per", "slide") if kind == "slides" else ()
    Path("out").mkdir()
    model, log = "out/model.cset", "out/log.jsonl"
    printed("out/fit.txt", "fit", support, *encoder, *per, "-o", model)
    printed("out/inspect.txt", "inspect", model, "--report", "out/card.html")
    printed("out/inspect.json", "inspect", model, "--json")
    run("predict", model, new, "-o", "out/sets.csv", "--report", "out/predict.html", "--log", log)
    run("predict", model, new, "-o", "out/sets.npz")
    run("predict", model, new, "-o", "out/sets.json")
    run("evaluate", model, new, "--explain", support, "--report", "out/explained.html")
    printed("out/evaluate.txt", "evaluate", model, new, "--report", "out/evaluate.html")
    printed("out/evaluate.json", "evaluate", model, new, "--json")
    printed("out/monitor.txt", "monitor", model, log, "--report", "out/monitor.html")
    printed("out/monitor.json", "monitor", model, log, "--json")
    expected = {"sets.csv", "sets.npz", "sets.json", "log.jsonl", "explained.html"}
    if kind == "images":
        run("embed", support, *encoder, "-o", "out/features.npz")
        run("evaluate", model, new, "--report", "out/thumbnails.html", "--thumbnails")
        expected |= {"features.npz", "thumbnails.html"}
        support = "out/features.npz"
    if not per:
        printed("out/expert.txt", "expert", "train", support, "-o", "out/a.expert")
        expected |= {"a.held-out.npz"}
        outputs = ("-o", "out/compare.csv", "--report", "out/compare.html")
        printed("out/compare.txt", "compare", support, "--seeds", 2, "--shots", 10, *outputs)
    assert {path.name for path in Path("out").iterdir() if holds_a_name(path)} == expected


def test_the_report_of_one_slide_does_not_name_it():
    for k in range(6):
        Path("support", CLASSES[k % 3]).mkdir(parents=True, exist_ok=True)
        write_tiff(f"support/{CLASSES[k % 3]}/{k}.tif", tissue(k), **HALF_A_MICROMETRE)
    tiling = ("--slides", "always", "--tile", 64)
    run("fit", "support", "--encoder", write_encoder("encoder"), *tiling, "-o", "model.cset")
    for name in (f"{PLANTED}-one.tif", f"{PLANTED}-one.svs"):
        slide = write_tiff(name, tissue(9), **HALF_A_MICROMETRE)
        run("predict", "model.cset", slide, "--slides", "always", "--report", "report.html")
        assert "Slide 1" in Path("report.html").read_text()
        assert not holds_a_name(Path("report.html"))


def test_the_server_gives_names_only_in_its_answers():
    run("fit", write_images("support", 60), "--encoder", write_encoder("e"), "-o", "model.cset")
    image = next(Path(write_images("new", 1)).rglob("*.dcm"))
    with Server("model.cset", "--explain", "support") as server:
        [row] = json.loads(server.images(image))["rows"]
        assert PLANTED in row["similar"][0]["id"]
        server.images((image.name, b"damaged"), status=422)
        for path in ("/", "/about", "/metrics", "/health", "/openapi.json", "/support/0"):
            assert f"{PLANTED}-".encode() not in server.ask(path)
    assert PLANTED not in server.printed
