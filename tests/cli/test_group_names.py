"""Patients that only paths, ids or a second table give."""

import json
import random
import re
import shlex
from pathlib import Path

import dicom_files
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


def digest(*seed):
    return random.Random(str(seed)).randbytes(16).hex()


FORMS = ["folder", "manifest", "features", "features with ids", "arrays"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "name",
    [
        lambda p, k: f"{900 + p}_{['left', 'right'][k]}.jpeg",
        lambda p, k: f"Eye{p}-{['OS', 'OD'][k]}.PNG",
        lambda p, k: f"TCGA-ZZ-{p:04}-01Z-00-DX{k + 1}.0000-{2 * p + k}.png",
        lambda p, k: f"CheXpert-v1.0/train/patient{90000 + p}/study{k}/view1_frontal.jpg",
        lambda p, k: f"scan-{p}-_png.rf.{digest(p, k)}.jpg",
        lambda p, k: f"{900 + p}_{['left', 'right'][k]}_jpeg.rf.{digest(p, k)}.jpg",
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


SUBTYPES = ["A", "F", "PT", "TA", "DC", "LC", "MC", "PC"]
# Each takes a patient's number, one of eight subtypes or sites, and the image's number.
SCHEMES = [
    lambda p, t, k: f"SOB_{SUBTYPES[t]}-14-{p}{'AB' * (p % 3 == 0)}-40-{k:03}.png",
    lambda p, t, k: f"{SUBTYPES[t]}_{p}_{k}.png",
    lambda p, t, k: f"H{t}_{p}_{k}.tiff",
    lambda p, t, k: f"person{p}_{['virus', 'bacteria'][k % 2]}_{10 * p + k}.jpeg",
    lambda p, t, k: f"IM-{p:05}-{k:04}.jpeg",
    lambda p, t, k: f"NORMAL2-IM-{p:05}-{k:04}.jpeg",
    lambda p, t, k: f"left knee (2021) {p} {k}.jpg",
    lambda p, t, k: f"{p:08}_{k:03}.png",
]


def offers_in(message):
    """Each rule as a command's words, with the count that the message gives for it."""
    message = message[message.index("part of each") :]
    counts = re.findall(r"which gives (\d+) groups", message)
    rules = [shlex.split(rule) for rule in re.findall("--group-by .*", message)][:-1]
    return list(zip(rules, map(int, counts), strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_the_first_rule_gives_the_patients_and_each_gives_what_it_says(seed):
    draw = random.Random(seed)
    schemes = [SCHEMES[seed]] if seed < len(SCHEMES) else draw.sample(SCHEMES[3:], 2 + seed % 2)
    patients = draw.sample(range(1000, 9999), draw.randint(24, 40) * len(schemes))
    rows = [
        (LABELS[i % 2], schemes[i % len(schemes)](p, i % 8, k + 1))
        for i, p in enumerate(patients)
        for k in range(draw.randint(2, 4))
    ]
    if seed % 3 == 2:
        rows = [
            (y, f"{x.replace('.', '_')}.rf.{digest(x, k)}.jpg") for y, x in rows for k in range(2)
        ]
    draw.shuffle(rows)
    labels = [y for y, _ in rows]
    names = [f"{y}/{x}" for y, x in rows]
    columns = {"id": names, "path": [f"{y}/img_{digest(x)}_0.png" for y, x in rows]}
    table = write_table("rows.csv", labels, **(columns if seed % 6 == 4 else {"path": names}))
    saying = [f"If it is the patient or slide, which gives {len(patients)} groups such as"]
    for rule, count in offers_in(refused("fit", table, "-o", "m.cset", saying=saying).stderr):
        assert f" of {count} patients" in run("fit", table, *rule, "-o", "m.cset").stdout


def test_plain_numbers_beside_patients_stay_apart():
    labels, names = named(lambda p, k: f"Q{p}_{k}.png")
    names += [f"img_{k}.png" for k in range(30)]
    assert taken_as_advised(write_table("rows.csv", labels + LABELS * 15, path=names)) == 50


def test_roboflows_originals_are_groups_however_they_were_numbered():
    originals = [
        (y, name)
        for c, y in enumerate(LABELS)
        for name in [f"Ax-{y}_{k:04}" for k in range(10)] + [f"scan-{c}-{k}-" for k in range(5)]
    ]
    rows = [(y, f"{y}/{x}_jpg.rf.{digest(x, k)}.jpg") for y, x in originals for k in range(3)]
    rows.append(("b", f"b/Ax-a_0000_jpg.rf.{digest()}.jpg"))
    assert groups_of(write_table("rows.csv", [y for y, _ in rows], path=[x for _, x in rows])) == 30


def write_dicom(patient, folder="scans", **tags):
    for i, (label, name) in enumerate(zip(*named(patient), strict=True)):
        Path(folder, label).mkdir(parents=True, exist_ok=True)
        pixels = RANDOM.integers(0, 255, (12, 12), np.uint8)
        dicom_files.write(Path(folder, label, f"IM_{i}_a.dcm"), pixels, PatientID=name, **tags)
    return folder, *write_images([])


VIEWS = ["LEFT_CC", "LEFT_MLO", "RIGHT_CC", "RIGHT_MLO_1"]


@pytest.mark.parametrize(
    ("patient", "tags"),
    [
        (lambda p, k: f"{['Mass', 'Calc'][p % 2]}-Training_P_{7 * p:05}_{VIEWS[k]}", {}),
        (lambda p, k: f"{1000 + p}{'ABCD'[k]}", {"IssuerOfPatientID": "St. Mary 1"}),
        (lambda p, k: f"{digest(p)[:12]}-V{k}", {}),
        (lambda p, k: f"PT{p}_2023{1000 + 4 * p + k}", {}),
    ],
)
def test_a_patient_id_for_each_view_is_noticed(patient, tags):
    words = write_dicom(patient, **tags)
    saying = ["20 values for 80 PatientIDs"]
    for rule, count in offers_in(refused("fit", *words, "-o", "m.cset", saying=saying).stderr):
        assert groups_of(*words, *rule) == count


@pytest.mark.parametrize(
    "patient",
    [
        lambda p, k: f"LIDC-IDRI-{4 * p + k:04}",
        lambda p, k: f"TCGA-A{p % 10}-A{4 * p + k:03X}",
        lambda p, k: f"1.2.840.113619.2.{p}.{k}",
        lambda p, k: digest(p, k)[:12],
        lambda p, k: f"{p:03}-{k:03}",
        lambda p, k: f"S{p:02}-P{k:03}",
        lambda p, k: f"{SUBTYPES[p % 8]}{4 * (p // 8) + k:04}",
        lambda p, k: f"PAT-{2019 + k}-{p:03}",
    ],
)
def test_ordinary_patient_ids_fit_with_no_question(patient):
    assert groups_of(*write_dicom(patient, IssuerOfPatientID="Site 1")) == 80


def test_a_rule_on_the_patient_id_works_in_every_command():
    def patient(p, k):
        return f"Screen_W_{1000 + 37 * p:05}_{VIEWS[k]}"

    scans, *encoder = write_dicom(patient)
    message = refused("split", scans, "-o", "parts", saying=["such as 01000"]).stderr
    rule = offers_in(message)[0][0]
    run("split", scans, *rule, "-o", "parts")
    parts = [set(pd.read_csv(f"parts/{part}.csv")["group"]) for part in ("support", "test")]
    assert len(parts[0]) + len(parts[1]) == len(parts[0] | parts[1]) == 20

    run("embed", scans, *encoder, "-o", "f.npz")
    refused("fit", "f.npz", "-o", "m.cset", saying=[rule[1]])
    assert groups_of("f.npz", *rule) == 20
    run("embed", scans, *encoder, *rule, "-o", "f.npz")
    assert groups_of("f.npz") == 20
    # The predictor knows its patients again, in views that it has not seen.
    write_dicom(lambda p, k: patient(p + 15, k) + "_2", "later")
    result = run("evaluate", "m.cset", "later", *encoder)
    assert "20 rows belong to 5 groups that are also in the support" in result.stderr


def test_a_pattern_tries_the_path_first_unless_it_names_the_patient_id():
    words = write_dicom(lambda p, k: f"W_{p}_{VIEWS[k]}")
    assert groups_of(*words, "--group-by", r"^W_(\d+)") == 20
    assert groups_of(*words, "--group-by", r"_(\d+)_") == 80
    assert groups_of(*words, "--group-by", r"PatientID:_(\d+)_") == 20
    fit = "fit", "-o", "x.cset", "--group-by"
    refused(*fit, "PatientID:(LEFT)", *words, saying=["finds no group", "_RIGHT_CC"])
    rows = as_form("features", *named(REPEATING[0]))
    refused(*fit, "PatientID:(.+)", *rows, saying=["no PatientID"])
    refused(*fit, "id:", *rows, status=2, saying=["no capture"])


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
        lambda y, k, i: f"{y}/{[f'{k // 3} no', f'no {k // 3}', f'N{k // 3}'][k % 3]}.png",
        lambda y, k, i: f"{y}/img_2023_{i}.png" if k % 2 else f"{y}/scan_{i}.png",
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
