"""One answer for each patient or slide."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from h5_files import write_h5
from samples import CLASSES, arrays, p_values, save, write_class_folders, write_encoder
from slide_files import HALF_A_MICROMETRE, tissue, write_tiff

CENTRES = arrays()["prototypes"]


def write_slides(name, count, seed):
    """Two slides a patient. Only the first 7 tiles, which are the first column, show the class."""
    random = np.random.default_rng(seed)
    table = []
    for k in range(count):
        tiles = 1 + 0.4 * random.normal(size=(28, 20))
        tiles[:7] += 2 * (CENTRES[k // 2 % 3] - 1)
        write_h5(f"{name}/{name}{k}.h5", tiles.astype(np.float32))
        table.append((f"{name}/{name}{k}.h5", CLASSES[k // 2 % 3], f"{name}-p{k // 2}"))
    pd.DataFrame(table, columns=["path", "label", "group"]).to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.mark.parametrize("pool", ["mean", "max"])
def test_it_answers_as_on_rows_that_were_pooled_beforehand(pool):
    for name, seed in [("support", 0), ("new", 1)]:
        stored = arrays(360, seed)
        bags = np.arange(360) % 90
        save(f"{name}.npz", 360, seed, group=bags + 100 * seed)
        pooled = getattr(unit(stored["features"]).reshape(4, 90, -1), pool)(0)
        save(f"pooled-{name}.npz", 90, features=pooled)
    run("fit", "support.npz", "--per", "group", "--pool", pool, "-o", "bags.cset")
    run("fit", "pooled-support.npz", "-o", "plain.cset")
    expected = p_values("plain.cset", "pooled-new.npz")
    np.testing.assert_array_equal(p_values("bags.cset", "new.npz"), expected)
    assert list(np.load("p_values.npz")["ids"]) == [str(100 + k) for k in range(90)]
    assert json.loads(run("evaluate", "bags.cset", "new.npz", "--json").stdout)["rows"] == 90


def test_slides_have_a_row_each_and_a_bare_one_keeps_its_own():
    run("fit", write_slides("support", 120, 0), "--per", "slide", "-o", "m.cset")
    about = json.loads(run("inspect", "m.cset", "--json").stdout)
    assert (about["rows"], about["groups"], about["per"]) == (120, 60, "slide")
    write_slides("new", 6, 1)
    write_h5("new/new2.h5", np.zeros((0, 20), np.float32))
    result = run("predict", "m.cset", "new.csv", status=1)
    rows = {row["id"]: row for row in rows_of(result.stdout)}
    assert sorted(rows) == [f"new/new{k}" for k in range(6)]
    bare = rows.pop("new/new2")
    assert [bare[x] for x in ("flags", "decision", "group")] == ["no-tissue", "review", "new-p1"]
    assert all(row["prediction"] == row["label"] for row in rows.values())
    assert "new/new2" in result.stderr


def test_a_map_shows_the_tiles_that_pull_and_says_what_is_promised():
    run("fit", write_slides("support", 120, 0), "--per", "slide", "-o", "m.cset")
    write_slides("new", 2, 1)
    run("predict", "m.cset", "new/new0.h5", "-o", "map.geojson", "--report", "map.html")
    tiles = [x["properties"] for x in json.loads(Path("map.geojson").read_text())["features"]]
    pulls = np.array([tile["measurements"]["pull_bcc"] for tile in tiles])
    assert pulls[:7].mean() > pulls[7:].max() - 0.05
    assert {tile["classification"]["name"] for tile in tiles[:7]} == {"pulls towards bcc"}
    assert "not for a tile" in tiles[0]["metadata"]["note"]
    assert all(x in Path("map.html").read_text() for x in ("pull towards bcc", "not for a tile"))
    refused("predict", "m.cset", "new", "-o", "two.geojson", saying=["one slide"])


def test_images_in_a_folder_for_each_patient():
    for root, seed in [("labelled", 0), ("new", 1)]:
        for path in sorted(write_class_folders(root, 24, seed).glob("*/*")):
            patient = f"{path.parent.name}{int(path.stem) // 2}"
            folder = Path(root, patient) if root == "new" else path.parent / patient
            folder.mkdir(exist_ok=True)
            path.rename(folder / path.name)
    options = ("--encoder", write_encoder("e"), "--group-by", "folder", "--per", "group")
    run("fit", "labelled", *options, "-o", "m.cset")
    Path("new/mel0/0.png").write_text("broken")
    rows = {x["id"]: x for x in rows_of(run("predict", "m.cset", "new", status=1).stdout)}
    assert len(rows) == 36
    assert rows.pop("mel0")["flags"] == "unreadable"
    assert all(name.startswith(row["prediction"]) for name, row in rows.items())


def test_what_cannot_be_pooled_is_named():
    fit = ("-o", "m.cset")
    refused("fit", save("a.npz"), "--per", "group", *fit, saying=["names no group", "--group-by"])
    save("a.npz", group=np.arange(60) // 2, slide=np.arange(60) // 3)
    refused("fit", "a.npz", "--per", "group", *fit, saying=['"0" has the labels bcc, mel'])
    refused("fit", "a.npz", "--per", "slide", *fit, saying=['slide "0" is in two groups'])
    refused("fit", "a.npz", "--pool", "max", *fit, saying=["--per"], status=2)
    refused("fit", save("a.npz"), "--per", "slide", *fit, saying=["a `slide` column"])
    save("a.npz", group=np.arange(60) % 30)
    run("fit", "a.npz", "--per", "group", *fit)
    refused("predict", "m.cset", save("b.npz"), saying=["b.npz", "names no group"])


def test_whole_slides_are_pooled_as_they_are_tiled():
    for k in range(7):
        Path(f"slides/{CLASSES[k % 2]}").mkdir(parents=True, exist_ok=True)
        pixels = tissue(k) if k < 6 else np.full((256, 256, 3), 250, np.uint8)
        write_tiff(f"slides/{CLASSES[k % 2]}/{k}.tif", pixels, 2, **HALF_A_MICROMETRE)
    options = ("--slides", "always", "--tile", 64)
    run(
        "fit", "slides", *options, "--encoder", write_encoder("e"), "--per", "slide", "-o", "m.cset"
    )
    rows = rows_of(run("predict", "m.cset", "slides", *options, status=1).stdout)
    assert [row["flags"] == "no-tissue" for row in rows] == [False] * 6 + [True]


def test_a_bag_keeps_its_unlabelled_rows():
    for name, seed in [("support", 0), ("test", 1)]:
        rows = pd.DataFrame(arrays(360, seed)["features"]).add_prefix("f")
        rows = rows.assign(label=CLASSES * 120, group=np.arange(360) % 90 + 100 * seed)
        rows[rows.index % 90 > 0].to_csv(f"whole-{name}.csv", index=False)
        rows.loc[(rows.index >= 90) | (rows.index == 0), "label"] = "NA"
        rows.to_csv(f"{name}.csv", index=False)
    found = []
    for form in ("whole-", ""):
        said = run("fit", f"{form}support.csv", "--per", "group", "-o", "m.cset").stderr
        measured = json.loads(run("evaluate", "m.cset", f"{form}test.csv", "--json").stdout)
        found.append((p_values("m.cset", "test.csv").tolist(), measured["rows"], measured["size"]))
    assert found[0] == found[1]
    assert "1 of 90 groups or slides are unlabelled" in said


def test_a_slide_with_no_label_still_belongs_to_its_patient():
    table = pd.read_csv(write_slides("support", 120, 0))
    run("fit", "support.csv", "--per", "group", "-o", "whole.cset")
    table.assign(label=table.label[::2]).to_csv("part.csv", index=False)
    run("fit", "part.csv", "--per", "group", "-o", "part.cset")
    new = write_slides("new", 6, 1)
    np.testing.assert_array_equal(p_values("part.cset", new), p_values("whole.cset", new))


def test_two_patients_are_never_pooled_by_a_name_alone():
    run("fit", write_slides("support", 60, 0), "--per", "group", "-o", "m.cset")
    for patient in "AB":
        write_h5(f"new/{patient}/HE.h5", np.ones((28, 20), np.float32))
    refused("predict", "m.cset", "new", saying=["A/HE.h5 and B/HE.h5", "--group-by"])
    save("sites.npz", 2, group=["7", "7"], source=["north", "south"])
    refused("predict", "m.cset", "sites.npz", saying=['"7" is at two sources'])
    refused("predict", "m.cset", save("na.npz", 2, group=["7", "NA"]), saying=["names no group"])
