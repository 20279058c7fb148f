"""From folders and manifests of images to sets."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import BIN, refused, rows_of, run
from PIL import Image
from samples import CLASSES, SIDE, store_prompt, write_class_folders, write_encoder

WITH_ENCODER = ("--encoder", "encoder")


@pytest.fixture(autouse=True)
def _images_and_encoder():
    write_class_folders("labelled")
    write_class_folders("new", each=4, seed=1)
    write_encoder("encoder")


@pytest.fixture
def fitted():
    return run("fit", "labelled", *WITH_ENCODER, "-o", "model.cset")


def manifest_rows():
    paths = sorted(Path("labelled").glob("*/*"))
    return [[str(path), path.parent.name, f"00{i // 2}"] for i, path in enumerate(paths)]


def manifest_text(header="path,label,group", separator=",", end="\n", quote=""):
    rows = [header.split(","), *manifest_rows()]
    return "".join(separator.join(quote + cell + quote for cell in row) + end for row in rows)


def test_images_and_their_stored_features_give_the_same_sets(fitted):
    direct = run("predict", "model.cset", "new")
    assert [row["id"] for row in rows_of(direct.stdout)][:2] == ["bcc/0.png", "bcc/1.png"]
    assert json.loads(run("evaluate", "model.cset", "new", "--json").stdout)["coverage"] > 0.7

    for name in ["labelled", "new"]:
        run("embed", name, *WITH_ENCODER, "-o", f"{name}.npz", "--threads", 1)
    run("fit", "labelled.npz", "-o", "stored.cset")
    assert Path("stored.cset").read_bytes() == Path("model.cset").read_bytes()
    stored = run("predict", "stored.cset", "new.npz")
    assert (stored.stdout, stored.stderr) == (direct.stdout, direct.stderr.splitlines(True)[-1])
    alone = rows_of(run("predict", "model.cset", "new/mel/2.png").stdout)
    assert [alone[0] | {"id": "mel/2.png", "label": "mel"}] == [rows_of(direct.stdout)[6]]


def test_evaluate_recognises_the_supports_images(fitted):
    shutil.copy("labelled/mel/3.png", "new/mel/copy.png")
    report = json.loads(run("evaluate", "model.cset", "new", "--json").stdout)
    assert (report["rows"], report["support_rows_left_out"]) == (12, 1)


def test_one_unreadable_image_does_not_lose_the_run(fitted):
    expected = rows_of(run("predict", "model.cset", "new").stdout)
    Path("new/mel/1.png").write_text("not an image")
    result = run("predict", "model.cset", "new", "--alpha", 0.1, status=1)
    assert "mel/1.png" in result.stderr
    rows = rows_of(result.stdout)
    bad = rows.pop(5)
    assert (bad["set"], bad["flags"], bad["prediction"]) == ("bcc|mel|nv", "unreadable", "")
    assert rows == expected[:5] + expected[6:]

    run("predict", "model.cset", "new", "-o", "out.npz", status=1)
    assert np.load("out.npz")["prediction"][5] == -1
    report = json.loads(run("evaluate", "model.cset", "new", "--json", status=1).stdout)
    assert (report["rows"], report["unreadable_rows_left_out"]) == (11, 1)


def test_fit_lists_all_unreadable_images_and_stops(fitted):
    names = ["bcc/3.png", "nv/9.png"]
    for name in names:
        Path("labelled", name).write_text("not an image")
    refused("fit", "labelled", *WITH_ENCODER, "-o", "model.cset", saying=["2 of 30", *names])


def test_clutter_is_skipped_and_other_files_are_named(fitted):
    for name in [".DS_Store", "mel/._0.png", "Thumbs.db", "mel/scan.pdf"]:
        Path("labelled", name).write_text("x")
    Path("labelled/notes").mkdir()
    result = run("fit", "labelled", *WITH_ENCODER, "-o", "again.cset")
    assert Path("again.cset").read_bytes() == Path("model.cset").read_bytes()
    assert [line.split(": ")[-1] for line in result.stderr.splitlines()] == [
        "mel/scan.pdf",
        "notes",
    ]


def test_folders_that_cannot_be_a_support():
    fit = ("fit", "labelled", *WITH_ENCODER, "-o", "model.cset")
    shutil.copytree("new/mel", "labelled/mel/patient-1")
    assert "patient-1, is taken as the group" in run(*fit).stderr
    shutil.copy("new/mel/0.png", "labelled/loose.png")
    refused(*fit, saying=["loose.png", "no label"])
    Path("labelled/mel/loop").symlink_to("..")
    refused(*fit, saying=["mel/loop", "leads back"])
    refused("fit", "new/mel", *fit[2:], saying=["new/mel", "no labels"])


def test_an_unknown_folder_is_counted_by_evaluate(fitted):
    Path("new/nv").rename("new/scc")
    assert "Unknown labels: 4 more cases" in run("evaluate", "model.cset", "new").stdout


@pytest.mark.parametrize(
    "text",
    [
        lambda: manifest_text(separator=";", end="\r\n"),
        lambda: manifest_text(separator="\t", end="\r"),
        lambda: "\ufeff" + manifest_text(quote='"'),
        lambda: manifest_text(" PATH , Label,Patient ID", separator=" , "),
        lambda: "Exported, 2024\n\n" + manifest_text(end="\n\n,,\n \n"),
        lambda: manifest_text().replace("/", "\\").rstrip(),
        lambda: manifest_text(end=',"a note,\nof two lines"\n').replace(
            "a note,\nof two lines", "x", 1
        ),
    ],
)
def test_a_manifest_as_people_save_it(text):
    Path("clean.csv").write_text(manifest_text())
    Path("other.csv").write_bytes(text().encode())
    assert "rows in 15 groups" in run("fit", "clean.csv", *WITH_ENCODER, "-o", "a.cset").stdout
    run("fit", "other.csv", *WITH_ENCODER, "-o", "b.cset")
    assert Path("a.cset").read_bytes() == Path("b.cset").read_bytes()


def test_a_manifests_paths_are_relative_to_it_and_its_cells_stay_text():
    Path("tables").mkdir()
    Path("tables/m.csv").write_text("id,path,source,group\n007,../new/nv/0.png,1e3,010\n")
    run("embed", "tables/m.csv", *WITH_ENCODER, "-o", "out.npz")
    out = np.load("out.npz")
    assert [out[name][0] for name in ("ids", "source", "group")] == ["007", "1e3", "010"]


@pytest.mark.parametrize(
    ("old", "new", "saying"),
    [
        (b"bcc/4.png,bcc,002", b"bcc/4.png,bcc,002,x", ["row 8", "4 cell"]),
        (b"bcc/4.png,bcc,002", b'bcc/4.png,bcc,"002', ["row 8", "never closed"]),
        (b"bcc/4.png,bcc", b"bcc/4.png,BCC", ["letter case"]),
        (b"bcc/4.png,bcc", b"bcc/4.png,b\xe9", ["row 8", "UTF-8"]),
        (b"bcc/4.png", b"bcc/absent.png", ["row 8", "absent.png", "No such file"]),
        (b"group", b"Label", ["two columns"]),
    ],
)
def test_a_bad_manifest(old, new, saying):
    Path("m.csv").write_bytes(
        b"A title\n" + manifest_text().encode().replace(b"\n", b"\n \n", 1).replace(old, new)
    )
    refused("fit", "m.csv", *WITH_ENCODER, "-o", "model.cset", saying=["m.csv", *saying])


def test_an_encoder_may_move_but_not_change(fitted):
    expected = run("predict", "model.cset", "new").stdout
    Path("encoder").rename("moved")
    predict = ("predict", "model.cset", "new")
    refused(*predict, saying=["encoder", "--encoder"])
    assert run(*predict, "--encoder", "moved").stdout == expected
    refused(*predict, "--encoder", write_encoder("other", "b" * 64), saying=["another encoder"])
    blurry = write_encoder("blurry", filter="bilinear")
    refused(*predict, "--encoder", blurry, saying=["other preprocessing"])
    Path("moved/model.onnx").write_bytes(b"other weights")
    refused(*predict, "--encoder", "moved", saying=["model.onnx", "damaged"])


def test_features_that_name_no_encoder_need_one_for_images():
    run("embed", "labelled", *WITH_ENCODER, "-o", "all.npz")
    np.savez("bare.npz", **{key: np.load("all.npz")[key] for key in ("features", "labels")})
    run("fit", "bare.npz", "-o", "model.cset")
    refused("predict", "model.cset", "new", saying=["--encoder"])
    assert "does not say" in run("predict", "model.cset", "new", *WITH_ENCODER).stderr
    run("fit", "bare.npz", *WITH_ENCODER, "-o", "model.cset")
    assert run("predict", "model.cset", "new", "--quiet").stderr == ""


def test_prototypes_are_the_mean_of_each_classs_prompts():
    tints = np.repeat(np.eye(3) - 1 / 3, SIDE * SIDE, axis=1)
    lines = ["Label;Prompt", "scc;not in the data"]
    for name, tint in reversed(list(zip(CLASSES, tints, strict=True))):
        for text, weight in [(f"a {name}, close up", 1), (f"à {name}", 2)]:
            store_prompt(Path("encoder"), text, weight * tint)
            lines.append(f"{name.upper()};{text}")
    Path("prompts.csv").write_text("\n".join(lines))
    options = (*WITH_ENCODER, "--prompts", "prompts.csv")

    assert "not classes: scc" in run("embed", "labelled", *options, "-o", "out.npz").stderr
    np.testing.assert_allclose(np.load("out.npz")["prototypes"], 1.5 * tints, rtol=1e-6)
    assert np.load("out.npz")["logit_scale"] == 50
    run("fit", "labelled", *options, "--solver", "ss-text", "-o", "a.cset")
    run("embed", "labelled", *WITH_ENCODER, "-o", "plain.npz")
    run("fit", "plain.npz", "--prompts", "prompts.csv", "--solver", "ss-text", "-o", "b.cset")
    assert Path("a.cset").read_bytes() == Path("b.cset").read_bytes()

    Path("prompts.csv").write_text("\n".join(lines[:-2]))
    refused("fit", "labelled", *options, "-o", "a.cset", saying=["prompts.csv", "'bcc'"])


def test_a_terminal_gets_a_progress_bar_with_the_time_left():
    def terminal_text():
        reader, writer = pty.openpty()
        words = [BIN / "coverset", "embed", "slow.csv", *WITH_ENCODER, "-o", "x.npz"]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=writer) as process:
            os.close(writer)
            text = b""
            with contextlib.suppress(OSError):
                while not re.search(rb"checking.*left", text):
                    text += os.read(reader, 4096)
            process.kill()
        os.close(reader)
        return text.decode()

    # The bar appears only for work that lasts, and this would on any machine.
    Image.new("RGB", (2000, 2000)).save("large.png")
    Path("slow.csv").write_text("path,group\n" + "large.png,1\n" * 20_000)
    assert re.search(r"checking \[.*\] \d+/20000, \d+:\d\d left", terminal_text())
