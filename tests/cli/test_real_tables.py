"""Tables as people have them: what is a manifest, a label, a header or a feature."""

import json
import unicodedata
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from PIL import Image
from samples import arrays, p_values, save, table, write_class_folders, write_encoder

RANDOM = np.random.default_rng(0)
FIT = "-o", "m.cset"


def fitted(*words):
    said = run("fit", *words, *FIT).stderr
    return json.loads(run("inspect", "m.cset", "--json").stdout) | {"said": said}


def write_slides(names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(name, "w") as file:
            file["features"] = RANDOM.normal(size=(3, 16))


def write_images(names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(RANDOM.integers(0, 255, (12, 12, 3), np.uint8)).save(name)
    return "--encoder", write_encoder("encoder")


def write_csv(**columns):
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    return "t.csv"


LABELS = ["a", "b"] * 6
NUMBERS = {"scan_mag": [20, 40, 20] * 4, "area": RANDOM.random(12) * 100, "n": range(12)}


def test_a_column_that_names_files_makes_a_manifest_whatever_it_is_called():
    names = [f"slide-{i}" for i in range(12)]
    write_csv(specimen_ref=names, diagnosis=LABELS, **NUMBERS)
    refused("fit", "t.csv", *FIT, saying=["metadata", "--path-column", "specimen_ref, diagnosis"])
    assert fitted("t.csv", "--feature-columns", "scan_mag,area,n")["width"] == 3
    write_slides(f"h5_files/{name}.h5" for name in names)
    assert [fitted("t.csv")[key] for key in ("rows", "width")] == [36, 16]

    pictures = [f"zz{i}.png" for i in range(12)]
    encoder = write_images(f"images/{name}" for name in pictures)
    write_csv(code=pictures, label=LABELS, size_1=[None, 3.5] * 6, size_2=[None, 2] * 6)
    assert fitted("t.csv", *encoder)["width"] == 432
    assert "Wrote 12 rows" in run("embed", "t.csv", *encoder, "-o", "f.npz").stdout


@pytest.mark.parametrize(
    ("written", "on_disk"),
    [
        ("Q1/z{}.h5", "features/Q1/z{}.h5"),
        ("s{}.svs", "features/s{}.h5"),
        ("10{}.0", "features/10{}.h5"),
    ],
)
def test_names_that_nearly_match(written, on_disk):
    write_slides(on_disk.format(i) for i in range(12))
    assert (
        fitted(write_csv(file=[written.format(i) for i in range(12)], label=LABELS))["rows"] == 36
    )


@pytest.mark.parametrize(("in_table", "on_disk"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accented_name_among_plain_ones(in_table, on_disk):
    names = ["Müller/é.h5", *(f"{i}.h5" for i in range(11))]
    write_slides(unicodedata.normalize(on_disk, name) for name in names)
    write_csv(path=[unicodedata.normalize(in_table, name) for name in names], label=LABELS)
    assert fitted("t.csv")["rows"] == 36


@pytest.mark.parametrize("header", ["slide_id,case_id,subtype,site", "wsi_name,who,subtype,site"])
def test_fit_and_predict_find_the_same_header(header):
    write_slides(f"slide-{i}.h5" for i in range(12))
    lines = [f"slide-{i},c{i},{LABELS[i]},{'DX' if i == 5 else 'QQ'}" for i in range(12)]
    Path("t.csv").write_text("\n".join([header, *lines]))
    assert fitted("t.csv", "--label-column", "subtype")["rows"] == 36
    assert len(rows_of(run("predict", "m.cset", "t.csv").stdout)) == 36


@pytest.mark.parametrize("missing", ["", "NA", "#N/A", "NaN"])
def test_unlabelled_rows_are_left_out_and_counted(missing):
    rows = table(600).drop(columns=["id", "group"])
    rows.loc[:249, "label"] = missing
    rows.to_csv("t.csv", index=False)
    summary = fitted("t.csv")
    assert (summary["rows"], len(summary["classes"])) == (350, 3)
    assert "250 of 600 rows are unlabelled" in summary["said"]
    run("fit", save("other.npz", 60, 1), *FIT)
    result = run("evaluate", "m.cset", "t.csv", "--json")
    assert json.loads(result.stdout)["rows"] == 350
    assert "250 of 600 rows are unlabelled" in result.stderr
    assert len(p_values("m.cset", "t.csv")) == 600


def test_unlabelled_images_are_encoded_and_not_fitted():
    names = [f"{i}.png" for i in range(12)]
    words = write_csv(path=names, label=["NA", "", *LABELS[2:]]), *write_images(names)
    assert fitted(*words)["rows"] == 10
    run("embed", *words, "-o", "f.npz")
    assert (len(np.load("f.npz")["ids"]), fitted("f.npz")["rows"]) == (12, 10)


def test_two_columns_that_could_be_the_label():
    rows = table().rename(columns={"label": "diagnosis"})
    rows.assign(target=np.arange(60) % 3).to_csv("t.csv", index=False)
    assert fitted("t.csv")["classes"] == ["bcc", "mel", "nv"]
    rows.loc[::2, "diagnosis"] = "unknown"
    rows.assign(target=np.arange(60) % 3).to_csv("t.csv", index=False)
    refused(
        "fit", "t.csv", *FIT, saying=["`diagnosis` and `target`", "`unknown`", "--label-column"]
    )
    assert fitted("t.csv", "--label-column", "target")["classes"] == ["0", "1", "2"]
    assert "looks like a missing label" in fitted("t.csv", "--label-column", "diagnosis")["said"]


def test_parts_of_a_data_set_are_not_classes():
    for part in "train", "val", "test":
        write_class_folders(f"images/{part}", 2)
    refused("fit", "images", "--encoder", write_encoder("encoder"), *FIT, saying=["images/train"])


def test_a_column_of_findings_with_an_unknown_name_is_listed():
    names = [f"{i}.png" for i in range(12)]
    encoder = write_images(names)
    write_csv(image=names, Findings=["Aa|Bb", *LABELS[1:]])
    refused("fit", "t.csv", *encoder, *FIT, saying=["image, Findings", "--label-column"])


def test_the_label_is_not_suggested_as_a_group():
    p = RANDOM.random(12)
    write_csv(lesion=LABELS, prob_a=p, prob_b=1 - p)
    assert "--group-column" not in fitted("t.csv", "--label-column", "lesion")["said"]


def test_a_column_that_drowns_the_others_stops_the_fit():
    columns = {f"texture_{x}": RANDOM.normal(size=12) for x in "abcdefghij"}
    write_csv(label=LABELS, volume=RANDOM.uniform(1e3, 1e5, 12), **columns)
    refused("fit", "t.csv", *FIT, saying=["`volume`", "would have no effect"])
    assert fitted("t.csv", "--feature-columns", "texture*")["joined_rows"] == 0


@pytest.mark.parametrize(
    ("column", "no", "yes"),
    [("prob", "0", "1"), ("probability", "No", "Yes"), ("prob_mel", "nv", "mel")],
)
def test_one_probability_is_both(column, no, yes):
    p = RANDOM.random(200).astype(np.float32)
    labels = np.where(np.arange(200) < 100, no, yes)
    run("fit", write_csv(label=labels, **{f"prob_{no}": 1 - p, f"prob_{yes}": p}), "-o", "two.cset")
    expected = p_values("two.cset", "t.csv")
    assert fitted(write_csv(label=labels, **{column: p}))["classes"] == [no, yes]
    np.testing.assert_array_equal(p_values("m.cset", write_csv(**{column: p})), expected)
    np.savez("a.npz", probabilities=p, labels=labels, classes=[no, yes])
    np.testing.assert_array_equal(p_values("two.cset", "a.npz"), expected)
    refused("predict", "m.cset", write_csv(**{f"prob_{no}": 1 - p}), saying=["t.csv"])


def test_one_probability_must_say_whose_it_is():
    refused("fit", write_csv(label=LABELS, prob=RANDOM.random(12)), *FIT, saying=["prob_a"])
    refused("fit", write_csv(label=[0, 1] * 6, prob=range(12)), *FIT, saying=["row 4", "0 to 1"])


def test_a_leading_axis_of_one_and_the_name_feats():
    run("fit", save("a.npz"), *FIT)
    np.savez("b.npz", feats=arrays()["features"][None])
    np.testing.assert_array_equal(p_values("m.cset", "b.npz"), p_values("m.cset", "a.npz"))


@pytest.mark.parametrize("channels", [(), (3,)])
def test_an_npz_of_pictures_is_its_pictures(channels):
    parts = {
        x: RANDOM.integers(0, 255, (12, 28, 20, *channels), np.uint8) for x in ("train", "test")
    }
    stored = {f"{x}_images": parts[x] for x in parts}
    np.savez_compressed(
        "p.npz", **stored, **{f"{x}_labels": np.arange(12)[:, None] % 2 for x in parts}
    )
    Path("test").mkdir()
    for i, pixels in enumerate(parts["test"]):
        Image.fromarray(pixels).save(f"test/{i:02}.png")
    summary = fitted("p.npz", "--encoder", write_encoder("encoder"))
    assert (summary["rows"], summary["classes"]) == (12, ["0", "1"])
    np.testing.assert_array_equal(p_values("m.cset", "p.npz"), p_values("m.cset", "test"))
    words = "evaluate", "m.cset", "p.npz"
    assert json.loads(run(*words, "--json").stdout)["rows"] == 12
    refused(*words, "--path-column", "train_images", saying=["12 are in the support"])


def test_tens_of_thousands_of_named_columns():
    names = [f"g{i:x}z" for i in range(20_000)]
    pd.DataFrame(RANDOM.integers(1, 9, (4, 20_000)), columns=names).assign(label=LABELS[:4]).to_csv(
        "t.csv", index=False
    )
    options = [
        word
        for at in range(0, 20_000, 5000)
        for word in ("--feature-columns", ",".join(names[at : at + 5000]))
    ]
    assert fitted("t.csv", *options)["width"] == 20_000
