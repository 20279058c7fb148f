"""Patients that only paths, ids or a second table give."""

import json
import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from command_line import refused, run, shared_data
from PIL import Image
from samples import arrays, save, write_encoder

RANDOM = np.random.default_rng(0)
LABELS = ["a", "b"]


def groups_of(*words):
    run("fit", *words, "-o", "m.cset")
    return json.loads(run("inspect", "m.cset", "--json").stdout)["groups"]


def write_table(name, labels, seed=0, **columns):
    features = pd.DataFrame(arrays(len(labels), seed)["features"]).add_prefix("f")
    features.assign(label=labels, **columns).to_csv(name, index=False)
    return name


def write_images(paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(RANDOM.integers(0, 255, (12, 12, 3), np.uint8)).save(path)
    return "--encoder", "encoder" if Path("encoder").exists() else write_encoder("encoder")


def as_form(form, labels, names):
    """The words that give those rows to a command."""
    if form == "features":
        return [write_table("rows.csv", labels, Path=names)]
    if form == "features with ids":
        return [write_table("rows.csv", labels, id=range(len(names)), file=names)]
    if form == "arrays":
        return [
            save("rows.npz", len(names), labels=labels, classes=None, prototypes=None, ids=names)
        ]
    if form == "folder":
        return [
            "images",
            *write_images(f"images/{y}/{x}" for x, y in zip(names, labels, strict=True)),
        ]
    pd.DataFrame({"filename": names, "label": labels}).to_csv("list.csv", index=False)
    return ["list.csv", *write_images(names)]


def named(name, patients=20, each=4):
    rows = [(p, k) for p in range(patients) for k in range(each)]
    return [LABELS[p % 2] for p, _ in rows], [name(p, k) for p, k in rows]


FORMS = ["folder", "manifest", "features", "features with ids", "arrays"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "name",
    [
        lambda p, k: f"{900 + p}_{['left', 'right'][k]}.jpeg",
        lambda p, k: f"Eye{p}-{['OS', 'OD'][k]}.PNG",
        lambda p, k: f"TCGA-ZZ-{p:04}-01Z-00-DX{k + 1}.0000-{2 * p + k}.png",
        lambda p, k: f"CheXpert-v1.0/train/patient{90000 + p}/study{k}/view1_frontal.jpg",
    ],
)
def test_a_certain_convention_is_taken_in_every_form(form, name):
    words = as_form(form, *named(name, each=2))
    assert "is taken as the group" in run("fit", *words, "-o", "m.cset").stderr
    assert groups_of(*words) == 20
    assert groups_of(*words, "--group-by", "none") == 40


def test_barcodes_give_the_patients_of_h5_files_and_of_a_column_of_slides():
    labels, names = named(lambda p, k: f"TCGA-ZZ-{p:04}-01Z-00-DX{k + 1}.0000-{k}", 12, 2)
    for label, name in zip(labels, names, strict=True):
        Path("features", label).mkdir(parents=True, exist_ok=True)
        with h5py.File(f"features/{label}/{name}.h5", "w") as file:
            file["features"] = RANDOM.normal(size=(3, 16))
    assert groups_of("features") == 12
    assert groups_of(write_table("rows.csv", labels, slide_id=names)) == 12


REPEATING = [
    lambda p, k: f"99Z{p:04}_part_{k}_x_{512 * k}.png",
    lambda p, k: f"{1000 + 37 * (4 * p + k):X}_CRC-Prim-HE-{p:02}_036_Row_{k}.jpg",
    lambda p, k: f"tile_{k}_slide_{p}.png",
    lambda p, k: f"IM-{p:04}-{k:04}.jpeg",
    lambda p, k: f"p{p}img{k}.png",
    lambda p, k: f"{9022408 + 977 * p}{'LRAB'[k]}.jpg",
    lambda p, k: f"{'abcdefghijklmnopqrst'[p]}son ({k}).png",
    lambda p, k: f"ZZ_99-{p}/{40 * (1 + k % 2)}X/{4 * p + k}.png",
    lambda p, k: f"{'abcdefghijklmnopqrst'[p]}son/{k}.png",
    lambda p, k: f"{1000 + p}_2023010{k // 2}_{['OS', 'OD'][k % 2]}.png",
    lambda p, k: f"P{p}/visit{k // 2}_{['OS', 'OD'][k % 2]}.png",
    lambda p, k: f"{'Pp'[k % 2]}{p}-{k}_{10 * (1 + k % 3)}x.png",
    lambda p, k: f"S19-{1000 + p}-A{k // 2}_tile{k % 2}.png",
    lambda p, k: f"files/p1{p % 5}/p1{p % 5}{p:06}/s{4 * p + k}/a.jpg",
    lambda p, k: f"2023010{(p + k) % 6}_MRN{p}_{k}.png",
    lambda p, k: f"{['normal', 'basal_cell'][p % 2]}_P{p}_{k}.png",
    lambda p, k: f"img{p}{['', 'a', 'b', 'c'][k]}.png",
    lambda p, k: f"X{p}v{k // 2}i{k % 2}.png",
    lambda p, k: f"{'abcdefghijklmnopqrst'[p]}son{k}.png",
]


@pytest.mark.parametrize(
    ("form", "name"),
    [("features", name) for name in REPEATING]
    + [(form, REPEATING[k]) for form in FORMS if form != "features" for k in (0, 7)],
)
def test_a_part_that_repeats_stops_the_fit_and_its_pattern_takes_it(form, name):
    words = as_form(form, *named(name))
    saying = ["20 values for 80 files", "--group-by none"]
    message = refused("fit", *words, "-o", "m.cset", saying=saying).stderr
    assert groups_of(*words, *shlex.split(re.search("--group-by .*", message)[0])) == 20
    assert groups_of(*words, "--group-by", "none") == 80


def taken_as_advised(*words):
    message = refused("fit", *words, "-o", "x.cset", saying=["--group-by none"]).stderr
    return groups_of(*words, *shlex.split(re.search("--group-by .*", message)[0]))


@pytest.mark.parametrize("form", ["folder", "features"])
@pytest.mark.parametrize("name", [lambda p, k: f"Q{p}/{k}.png", lambda p, k: f"img_Q{p}_{k}.png"])
def test_one_odd_file_hides_no_patient(form, name):
    labels, names = named(name)
    assert taken_as_advised(*as_form(form, [*labels, "a"], [*names, "stray.png"])) == 21


def test_a_patient_with_one_image_in_each_class_is_noticed():
    for name in "{1}/P{0:03}.png", "pt{0}_{1}.png":
        rows = [(name.format(p, y), y) for p in range(20) for y in LABELS]
        assert (
            taken_as_advised(
                write_table("rows.csv", [y for _, y in rows], path=[x for x, _ in rows])
            )
            == 20
        )


def test_a_patient_with_several_slides_is_noticed():
    labels, names = named(lambda p, k: f"patient_{p:03}_node_{k // 2}_{k}.png")
    slides = [name[:-6] for name in names]
    assert taken_as_advised(write_table("rows.csv", labels, path=names, slide_id=slides)) == 20


def test_every_command_that_learns_from_the_rows_stops():
    [rows] = as_form("features", *named(REPEATING[0]))
    refused("expert", "train", rows, "-o", "a.expert", saying=["--group-by"])
    refused("compare", rows, saying=["--group-by"])
    run("fit", rows, "--ignore-groups", "-o", "m.cset")


def test_embed_keeps_the_names_and_the_answer_for_fit():
    words = as_form("folder", *named(REPEATING[0]))
    run("embed", *words, "-o", "f.npz")
    refused("fit", "f.npz", "-o", "m.cset", saying=["20 values for 80 files"])
    assert groups_of("f.npz", "--group-by", "/(.*?)_") == 20
    run("embed", *words, "--group-by", "none", "-o", "f.npz")
    assert groups_of("f.npz") == 80


@pytest.mark.parametrize(
    "name",
    [
        lambda y, k, i: f"{y}/{k}.png",
        lambda y, k, i: f"{y}/img_{k + 1:04}.png",
        lambda y, k, i: f"{y}/Image ({k}).jpg",
        lambda y, k, i: f"{y}.{k}.jpg",
        lambda y, k, i: f"c{'ab'.index(y)}_{k}_224.jpg",
        lambda y, k, i: f"data2020/{['train', 'test'][k % 2]}/{y}/{k // 2}.png",
        lambda y, k, i: f"{y}/{(k * 7 + 3 * (y == 'a')) % 101}.png",
        lambda y, k, i: f"images/ISIC_{24000 + 13 * i:07}.jpg",
        lambda y, k, i: f"{y}/{['BNE', 'SNE'][k % 2]}_{i * 7919}.jpg",
        lambda y, k, i: f"{(i + 1) * 0x9E3779B97F4A7C15 % 2**64:016x}.png",
        lambda y, k, i: f"case{i}/image.png",
        lambda y, k, i: f"{y}/{['Tr', 'Te'][k % 2]}_{k // 2}.png",
        lambda y, k, i: f"{y}/{y}{k}.png" if k else f"{y}/first one (copy).png",
    ],
)
def test_plain_numbering_fits_with_no_question(name):
    rows = [("a", k) for k in range(50)] + [("b", k) for k in range(30)]
    names = [name(y, k, i) for i, (y, k) in enumerate(rows)]
    assert groups_of(write_table("rows.csv", [y for y, _ in rows], path=names)) == 80


def test_real_names_stop_the_fit_only_where_they_give_patients():
    for name, patients in {"blood": None, "skin": None, "histology": 10, "knee": 400}.items():
        manifest = pd.read_csv(shared_data(name) / "manifest.csv").drop(columns="group")
        words = write_table("rows.csv", manifest.pop("label"), **manifest), "--solver", "simpleshot"
        if patients:
            refused("fit", *words, "-o", "m.cset", saying=[f"has only {patients} values"])
        else:
            assert groups_of(*words) == len(manifest)


def test_a_bad_pattern_is_refused_with_a_path():
    [rows] = as_form("features", *named(REPEATING[0]))
    fit = "fit", rows, "-o", "m.cset", "--group-by"
    refused(*fit, "(99Z", status=2, saying=["not a valid regular expression", "99Z0000_part_0"])
    refused(*fit, "99Z", status=2, saying=["no capture", "99Z0000_part_0"])
    refused(*fit, r"(99Z000\d)", saying=["row 42", "99Z0010_part_0"])
    refused(*fit, "folder", saying=["finds no group", "99Z0000_part_0"])
    refused("fit", save("bare.npz"), *fit[2:], "(.)", saying=["no paths or ids"])


def test_a_pattern_cannot_run_without_end():
    rows = write_table("rows.csv", ["a", "b"], path=["a" * 3000 + "!", "b"])
    words = "fit", rows, "--group-by", "^((a+)+)+$", "-o", "m.cset"
    refused(*words, saying=["finds no group"], timeout=600)


def test_evaluate_finds_the_supports_patients_by_its_pattern():
    labels, names = named(REPEATING[0], 30)
    run(
        "fit",
        write_table("a.csv", labels[:80], path=names[:80]),
        "--group-by",
        "(.*?)_",
        "-o",
        "m.cset",
    )
    words = "evaluate", "m.cset", write_table("b.csv", labels[68:], 1, path=names[68:]), "--json"
    result = run(*words)
    assert "12 rows belong to 3 groups that are also in the support" in result.stderr
    counts = json.loads(result.stdout)
    assert (counts["rows"], counts["support_group_rows_left_out"]) == (40, 12)
    assert json.loads(run(*words, "--independent-groups").stdout)["rows"] == 52
    assert "such as 99Z0017, is taken" in result.stderr
    assert "name no groups" in run("evaluate", "m.cset", write_table("c.csv", labels, 2)).stderr
    write_table("d.csv", labels[:80], 3, path=names[:80])
    refused("evaluate", "m.cset", "d.csv", saying=["80 share a group", "--independent-groups"])


@pytest.mark.parametrize("form", ["folder", "manifest", "features"])
def test_a_second_table_gives_the_groups_by_image(form):
    labels, names = named(lambda p, k: f"ZZ_{2 * p + k:07}", each=2)
    words = as_form(form, labels, [f"{name}.jpg" for name in names])
    details = pd.DataFrame({"image": names, "lesion_id": [f"L{i // 2}" for i in range(40)]})
    details[::-1].to_csv("details.csv", index=False)
    assert groups_of(*words) == 40
    assert groups_of(*words, "--labels", "details.csv") == 20
    if form != "folder":
        details[1:].to_csv("details.csv", index=False)
        refused("fit", *words, "--labels", "details.csv", "-o", "x.cset", saying=["ZZ_0000000"])


def test_each_of_two_tables_has_its_own_columns():
    names = [f"ZZ_{i}" for i in range(40)]
    encoder = write_images(f"input/{name}.jpg" for name in names)
    pd.DataFrame({"image": names, "level": [0, 1] * 20}).to_csv("truth.csv", index=False)
    details = {"image": names, "who": np.arange(40) // 4, "x": [0, 1] * 20, "z": [1, 0] * 20}
    pd.DataFrame(details).to_csv("details.csv", index=False)
    columns = "--label-column", "level", "--group-column", "who"
    assert groups_of("truth.csv", "--labels", "details.csv", *columns, *encoder) == 10


def test_a_number_is_one_patient_or_label_however_it_is_spelt():
    patients = [*map(str, range(30)), *(f"{p}.0" for p in range(29)), "007"]
    labels = [f"{i % 3}{'.0' * (i >= 30)}" for i in range(60)]
    assert groups_of(write_table("rows.csv", labels, patient=patients)) == 31
    assert json.loads(run("inspect", "m.cset", "--json").stdout)["classes"] == ["0", "1", "2"]
