"""The server of `coverset label`. tests/report has its page."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dicom_files
import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of
from PIL import Image
from samples import write_class_folders
from serving import LabelServer

TABLE = Path("table.csv")


@pytest.fixture(autouse=True)
def files(_own_folder_and_cache):
    paths = sorted(map(str, write_class_folders("images", 4).glob("*/*")))
    rows = pd.DataFrame({"path": paths, "label": "", "group": np.arange(12) // 2, "note": "007"})
    rows.to_csv(TABLE, index=False)
    return paths


def labels():
    return {row["path"]: row["label"] for row in rows_of(TABLE.read_text()) if row["label"]}


def edit(change):
    change(pd.read_csv(TABLE, dtype=str)).to_csv(TABLE, index=False)


def test_each_label_is_saved_at_once_and_patients_are_counted(files):
    with LabelServer(TABLE, "--classes", "nv,mel", "--alpha", "0.1,mel=0.05") as server:
        for row, label in enumerate(["mel", "MEL", "mel", "cannot tell", "=1+1"]):
            reply = server.label(row, label)
        assert list(labels().values()) == ["mel", "mel", "mel", "cannot tell", "'=1+1"]
        assert [
            tuple(x[key] for key in ("name", "images", "patients", "needed"))
            for x in reply["classes"]
        ] == [("nv", 0, 0, 9), ("mel", 3, 2, 19), ("=1+1", 1, 1, 9)]
        assert (reply["cannot_tell"], reply["left"]) == (1, 7)
        assert server.label(4, "", "=1+1")["saved"]
        assert files[4] not in labels()
    assert "8 images have no label yet" in server.printed


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_all_else_in_the_table_keeps_its_bytes(files, separator, end):
    def text(first, second):
        lines = [
            ["Note", "Path", "Label"],
            ['"a\nb, ""c"""', files[0], first],
            [],
            ["1,50" if separator != "," else "1.50", files[1], second],
            ['"é"', files[2], ""],
        ]
        return ("\ufeffLesions of March" + end + end.join(map(separator.join, lines))).encode()

    TABLE.write_bytes(text("", ""))
    TABLE.chmod(0o660)
    with LabelServer(TABLE) as server:
        server.label(0, "a|b")
    assert TABLE.read_bytes() == text('"a|b"' if separator == "|" else "a|b", "")
    assert TABLE.stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize("seed", range(8))
def test_any_text_in_other_cells_survives(files, seed):
    random = np.random.default_rng(seed)

    def text():
        return "".join(random.choice([*'ab ,;"\t|é', "\n", "\r\n"], random.integers(0, 9)))

    rows = [["path", "label", "note", "more"], *([path, "", text(), text()] for path in files)]
    with TABLE.open("w", newline="") as file:
        csv.writer(file, quoting=seed % 2).writerows(rows)
    with LabelServer(TABLE) as server:
        for row in random.permutation(12)[:8].tolist():
            rows[row + 1][1] = server.label(row, f'a, "{row}"')["label"]
    with TABLE.open(newline="") as file:
        assert list(csv.reader(file)) == rows


def test_a_table_without_the_column_gains_it(files):
    edit(lambda rows: rows.drop(columns="label"))
    with LabelServer(TABLE) as server:
        server.label(3, "mel")
    assert labels() == {files[3]: "mel"}


def test_nobodys_labels_are_overwritten_when_the_table_changes(files):
    stale = TABLE.read_bytes()
    with LabelServer(TABLE) as server:
        server.label(0, "mine")
        TABLE.write_bytes(stale)
        edit(lambda rows: rows.assign(label=rows.label.mask(rows.index == 1, "theirs"))[::-1][1:])
        assert [server.label(1, "mine")[key] for key in ("saved", "label")] == [False, "theirs"]
        server.label(2, "mine")
        assert labels() == {files[0]: "mine", files[1]: "theirs", files[2]: "mine"}
        assert "no longer in it" in server.label(11, "mine", status=422)["error"]
        edit(lambda rows: rows.replace({"mine": "corrected"}))
        assert not server.label(2, "", "mine")["saved"]
        whole = TABLE.read_bytes()
        TABLE.write_bytes(whole + b'"half a save')
        server.label(5, "mine", status=422)
        assert TABLE.read_bytes().endswith(b"half a save")
        TABLE.write_bytes(whole)
        server.label(5, "mine")
        TABLE.write_bytes(whole)
    assert labels() == {
        files[0]: "corrected",
        files[1]: "theirs",
        files[2]: "corrected",
        files[5]: "mine",
    }


def test_a_resolved_label_outlives_an_older_copy(files):
    with LabelServer(TABLE) as server:
        server.label(0, "cannot tell")
        stale = TABLE.read_bytes()
        server.label(0, "mel", "cannot tell")
        TABLE.write_bytes(stale)
    assert labels() == {files[0]: "mel"}


def test_two_pages_share_a_table(files):
    with LabelServer(TABLE) as one, LabelServer(TABLE) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: (one, other)[row % 2].label(row, f"c{row}"), range(12)))
        assert labels() == {path: f"c{row}" for row, path in enumerate(files)}


def test_it_shows_dicom_and_never_a_prediction(files):
    dicom_files.write("scan.dcm", np.tile(np.arange(64, dtype=np.uint16) * 16, (32, 1)))
    Path("damaged.png").write_bytes(b"no image")
    pd.DataFrame(
        {"id": ["scan.dcm", "damaged.png", files[0]], "prediction": "secret", "decision": "secret"}
    ).to_csv(TABLE, index=False)
    with LabelServer(TABLE) as server:
        picture = np.asarray(Image.open(io.BytesIO(server.ask("/picture/0"))).convert("L"))
        assert picture.shape == (448, 896)
        assert picture[:, :20].mean() < 20 < 230 < picture[:, -20:].mean()
        server.ask("/picture/1", status=404), server.ask("/picture/3", status=404)
        assert "secret" not in json.dumps([server.cases(), server.label(2, "mel")])


def test_it_has_the_servers_guards():
    before = TABLE.read_bytes()
    change = json.dumps({"row": 0, "seen": "", "label": "mel"})
    with LabelServer(TABLE) as server:
        for path, body in (("/cases", None), ("/picture/0", None), ("/label", change)):
            server.ask(path, body, {"Authorization": ""}, 401)
            server.ask(path, body, {"Origin": "http://localhost:1"}, 403)
        assert b"images/" not in server.ask("/", None, {"Authorization": ""})
        for body in ("", "[]", '{"row": -1, "seen": "", "label": "a"}', '{"row": 0}'):
            server.ask("/label", body, status=400)
        server.label(0, "x" * 20_000, status=413)
        for label in ("two\nlines", "NA", "review", " "):
            server.label(0, label, status=422)
    assert TABLE.read_bytes() == before


def test_what_cannot_be_labelled_is_refused():
    refused("label", "images", saying=["coverset split"])
    Path("folders.csv").write_text("path,label\nimages/mel,\nimages/nv,\n")
    refused("label", "folders.csv", saying=["must name one image"])
    refused("label", TABLE, "--alpha", "0.1,mel=0.05", saying=["mel"])
    refused("label", TABLE, "--label-column", "path", saying=["images' files"], status=2)
