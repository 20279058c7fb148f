"""The rows that are fitted are those that the user meant. Where that is unclear, the run asks."""

import gzip
import json
import pickle
import re
import struct
import zipfile
from pathlib import Path

import dicom_files
import numpy as np
import pandas as pd
import pytest
from command_line import refused, run
from PIL import Image
from samples import CLASSES, arrays, p_values, save, table, write_class_folders, write_encoder

import coverset
from coverset import ConformalClassifier

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")

FEATURES = table(60).filter(regex=r"^f\d")
SPLIT = ("split", "list.csv", "-o", "parts")


@pytest.fixture
def encoder():
    return write_encoder("encoder")


def write_images(names):
    random = np.random.default_rng(0)
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 255, (12, 12, 3), np.uint8)).save(name)
    return names


def write_list(**columns):
    pd.DataFrame(columns).to_csv("list.csv", index=False)


def films(**columns):
    write_list(file=write_images([f"films/{i}.png" for i in range(60)]), **columns)


def every(step, yes=1, no=0):
    return [no if i % step else yes for i in range(60)]


def fitted(*words):
    run("fit", *words, "-o", "model.cset")
    return json.loads(run("inspect", "model.cset", "--json").stdout)


def rows_by_class(about):
    return {name: figures["rows"] for name, figures in about["by_class"].items()}


def parts(*options):
    run(*SPLIT, *options)
    rows = pd.concat(pd.read_csv(f"parts/{name}.csv", dtype=str) for name in ("support", "test"))
    return rows.assign(
        path=[Path("parts", x).resolve().relative_to(Path.cwd()) for x in rows["path"]]
    )


def line_of(result, start):
    (line,) = [line for line in result.stdout.splitlines() if line.startswith(start)]
    return line


# Files that a table names.


@pytest.mark.parametrize("spelling", ["exams/{}", "exams\\{}\\", "./exams/{}/"])
def test_a_row_that_names_a_folder_stands_for_its_images(spelling, encoder):
    exams = {f"E{37 * k + 100}": CLASSES[k % 3] for k in range(12)}
    views = ["front.png", "side.jpg", "more/oblique.png"]
    write_images([f"exams/{x}/{view}" for k, x in enumerate(exams) for view in views[: 2 + k % 2]])
    write_list(path=map(spelling.format, exams), dx=exams.values(), mrn=[f"m{x}" for x in exams])
    data = coverset.embed("list.csv", encoder)
    assert len(set(data.ids)) == len(data) == 30
    assert list(data.labels) == [exams[group[1:]] for group in data.groups]
    assert all(group[1:] in name for group, name in zip(data.groups, data.ids, strict=True))
    assert fitted("list.csv", "--encoder", encoder)["groups"] == 12


def test_a_row_that_names_an_empty_folder_is_not_lost_in_silence(encoder):
    write_images([f"exams/e{k}/front.png" for k in range(11)])
    Path("exams/e11").mkdir()
    write_list(path=[f"exams/e{k}" for k in range(12)], label=CLASSES * 4)
    refused("fit", "list.csv", "--encoder", encoder, "-o", "model.cset", saying=["e11"])


@pytest.mark.parametrize("names", [("Segmentation", "Radiograph"), ("roi_file", "ct_file")])
def test_several_columns_of_paths_are_a_question(names):
    first, second = (write_images([f"{x}/{i}.png" for i in range(24)]) for x in ("one", "two"))
    write_list(**dict(zip(names, (first, second), strict=True)), label=CLASSES * 8)
    refused(*SPLIT, saying=["--path-column", *names])
    assert set(parts("--path-column", names[1])["path"]) == set(map(Path, second))


def test_a_column_named_path_settles_it():
    first, second = (write_images([f"{x}/{i}.png" for i in range(24)]) for x in ("one", "two"))
    write_list(outline=first, path=second, label=CLASSES * 8)
    assert set(parts()["path"]) == set(map(Path, second))


@pytest.mark.parametrize("start", ["/data/upload/12/", "upload/3/", ""])
def test_an_annotation_tools_prefix_is_seen_through(start):
    random = np.random.default_rng(0)
    names = write_images([f"photos/left-arm-{i}.jpg" for i in range(24)])
    cells = [f"{start}{random.bytes(4).hex()}-{Path(name).name}" for name in names]
    write_list(id=range(24), image=cells, verdict=CLASSES * 8, lead_time=1.5)
    rows = parts("--label-column", "verdict")
    expected = dict(zip(map(Path, names), CLASSES * 8, strict=True))
    assert dict(zip(rows["path"], rows["label"], strict=True)) == expected


def test_a_nas_drives_thumbnails_are_not_images(encoder):
    write_class_folders("data")
    write_images([f"data/mel/@eaDir/{i}.png/SYNOPHOTO_THUMB_M.jpg" for i in range(10)])
    write_images(["data/@eaDir/mel/SYNOFILE_THUMB_S.jpg"])
    assert rows_by_class(fitted("data", "--encoder", encoder)) == dict.fromkeys(CLASSES, 10)


# Findings.


@pytest.mark.parametrize("name", ["PT", "Pat", "Case"])
def test_a_finding_that_is_named_like_a_patient_is_a_finding(name, encoder):
    films(DR=every(2), **{name: every(3)}, MH=every(5))
    assert "--group-column" not in run(*SPLIT).stderr
    about = fitted("list.csv", "--encoder", encoder)
    assert (rows_by_class(about), about["groups"]) == ({"DR": 30, name: 20, "MH": 12}, 60)


@pytest.mark.parametrize(
    "spell",
    [repr, json.dumps, ", ".join, ",".join, ";".join, "; ".join],
    ids=["python", "json", "comma and space", "comma", "semicolon", "semicolon and space"],
)
def test_a_list_in_a_cell_is_findings(spell):
    steps = {"Effusion": 2, "Rib fracture": 3, "Nodule": 5}
    lists = [[name for name, step in steps.items() if i % step == 0] for i in range(60)]
    lists = [(names[::-1] if i % 4 else names) or ["Normal"] for i, names in enumerate(lists)]
    FEATURES.assign(label=list(map(spell, lists))).to_csv("lists.csv", index=False)
    FEATURES.assign(label=list(map("|".join, lists))).to_csv("bars.csv", index=False)
    about = fitted("lists.csv")
    assert about["findings"]
    assert rows_by_class(about) == {"Effusion": 30, "Nodule": 12, "Rib fracture": 20}
    run("fit", "bars.csv", "-o", "bars.cset")
    new = table(30, 1).filter(regex=r"^f\d")
    new.to_csv("new.csv", index=False)
    np.testing.assert_array_equal(
        p_values("model.cset", "new.csv"), p_values("bars.cset", "new.csv")
    )


@pytest.mark.parametrize(
    "names",
    [
        ["Adenocarcinoma, NOS", "Melanoma", "Naevus"],
        ["Carcinoma, ductal", "Carcinoma, lobular", "Fibroadenoma"],
    ],
)
def test_a_class_with_a_comma_stays_a_class(names):
    FEATURES.assign(label=names * 20).to_csv("rows.csv", index=False)
    about = fitted("rows.csv")
    assert not about["findings"]
    assert rows_by_class(about) == dict.fromkeys(names, 20)


@pytest.mark.parametrize("separator", ["|", "; "])
def test_a_finding_with_a_comma_stays_one_finding(separator):
    lists = [["Fracture, rib", "Mass"], ["Mass", "Fracture, rib"], ["Mass"], ["Normal"]] * 15
    FEATURES.assign(label=list(map(separator.join, lists))).to_csv("rows.csv", index=False)
    assert rows_by_class(fitted("rows.csv")) == {"Fracture, rib": 30, "Mass": 45}


def test_lists_of_numbers_are_refused_and_bands_are_classes():
    FEATURES.assign(label=["[0, 1]", "[1]", "[]"] * 20).to_csv("rows.csv", index=False)
    refused("fit", "rows.csv", "-o", "model.cset", saying=["lists of numbers"])
    bands = ["[0, 10]", "(10, 20]", "(20, 30]"]
    FEATURES.assign(label=bands * 20).to_csv("rows.csv", index=False)
    assert rows_by_class(fitted("rows.csv")) == dict.fromkeys(bands, 20)


@pytest.mark.parametrize(
    "third",
    [{"Hernia": every(5, "Yes", "No")}, {"smoker": every(5)}, {"Hernia": every(5, "1", "")}],
    ids=["yes and no", "not a finding", "1 or blank"],
)
def test_columns_that_may_be_findings_are_a_question(third, encoder):
    (name,) = third
    blank = "" if "" in third[name] else 0
    films(Effusion=every(2, "1", blank), Nodule=every(3, "1", blank), **third)
    fit = ("list.csv", "--encoder", encoder)
    refused("fit", *fit, "-o", "model.cset", saying=["--label-column", "Effusion", "Nodule", name])
    about = fitted(*fit, "--label-column", f"Effusion,Nodule,{name}")
    assert rows_by_class(about) == {"Effusion": 30, "Nodule": 20, name: 12}
    assert about["rows"] == 60


def test_an_empty_column_is_no_finding(encoder):
    films(Effusion=every(2), remarks="", Nodule=every(3))
    assert rows_by_class(fitted("list.csv", "--encoder", encoder)) == {"Effusion": 30, "Nodule": 20}


@pytest.mark.parametrize("none", ["Healthy", "healthy"])
def test_healthy_is_no_finding(none):
    labels = ["Drusen", "Drusen|Oedema", "Oedema", none] * 15
    FEATURES.assign(label=labels).to_csv("rows.csv", index=False)
    about = fitted("rows.csv")
    assert (rows_by_class(about), about["rows"]) == ({"Drusen": 30, "Oedema": 30}, 60)


# A classifier's outputs.


def outputs(rows, seed):
    codes = np.arange(rows) % 3
    odds = np.exp(np.random.default_rng(seed).normal(size=(rows, 3)) + 3 * np.eye(3)[codes])
    return (odds / odds.sum(1, keepdims=True)).astype(np.float32), np.array(CLASSES)[codes]


@pytest.mark.parametrize("options", [[], ["--feature-columns", "Subtype_*"]])
def test_probabilities_that_are_named_after_the_label(options):
    values, labels = outputs(60, 0)
    named = pd.DataFrame(values, columns=CLASSES).add_prefix("Subtype_").iloc[:, ::-1]
    loss = -np.log(values.max(1))
    named.assign(Subtype=labels, guess=labels, loss=loss).to_csv("rows.csv", index=False)
    about = fitted("rows.csv", "--label-column", "Subtype", *options)
    assert (about["content"], about["width"]) == ("probabilities", 3)
    assert rows_by_class(about) == dict.fromkeys(CLASSES, 20)
    found = coverset.load("model.cset").predict_all("rows.csv").to_frame()
    expected = ConformalClassifier(content="probabilities").fit(values, labels).predict_p(values)
    np.testing.assert_allclose(found[[f"pvalue_{name}" for name in CLASSES]], expected)


def test_predict_and_evaluate_read_an_array_alike():
    classifier = ConformalClassifier(content="probabilities").fit(*outputs(300, 0))
    values, labels = outputs(300, 1)
    turned, how = values[:, [2, 0, 1]], {"classes": ["nv", "bcc", "mel"]}
    sets = classifier.predict_set(turned, **how)
    np.testing.assert_array_equal(sets, classifier.predict_set(values))
    coverage = sets[np.arange(300), np.arange(300) % 3].mean()
    assert coverset.evaluate(classifier, turned, labels, **how).coverage == pytest.approx(coverage)


def test_predict_and_evaluate_both_refuse_other_content():
    classifier = ConformalClassifier(content="probabilities").fit(*outputs(300, 0))
    values, labels = outputs(300, 1)
    with pytest.raises(ValueError, match="features"):
        coverset.evaluate(classifier, values, labels, content="features")
    with pytest.raises(ValueError, match="features"):
        classifier.predict_set(values, content="features")


# Patients.


def test_group_by_works_for_rows_in_memory():
    rows, ids = arrays(), [f"w{i % 15 + 100}_shot{i}" for i in range(60)]
    X, y, rule = rows["features"], rows["labels"], {"group_by": r"(w\d+)_"}
    expected = ConformalClassifier().fit(X, y, [name[:4] for name in ids]).predict_p(X + 0.3)
    for given, more in [(coverset.Dataset.of(X, labels=y, ids=ids), {}), (X, {"y": y, "ids": ids})]:
        classifier = ConformalClassifier().fit(given, **more, **rule)
        assert classifier.summary_.groups == 15
        np.testing.assert_array_equal(classifier.predict_p(X + 0.3), expected)


@pytest.mark.parametrize("blank", ["NA", "#N/A", "N/A", "null", "NaN"])
def test_rows_with_no_patient_are_not_one_patient(blank):
    rows = table(60)
    rows.loc[40:, "group"] = blank
    rows.to_csv("rows.csv", index=False)
    assert fitted("rows.csv")["groups"] == 40
    assert fitted(save("rows.npz", group=rows["group"].to_numpy(str)))["groups"] == 40


@pytest.mark.parametrize("column", ["slide", "Slide ID"])
def test_a_slide_column_leaves_the_patient_as_the_group(column, encoder):
    random, names = np.random.default_rng(0), [f"scans/{i}.dcm" for i in range(48)]
    for i, name in enumerate(names):
        pixels = random.integers(0, 255, (12, 12, 3), np.uint8)
        dicom_files.write(name, pixels, "RGB", PatientID=f"H{i // 4 * 37 + 100}")
    slides = {column: [f"glass{i // 2}" for i in range(48)]}
    write_list(path=names, label=[CLASSES[i // 4 % 3] for i in range(48)], **slides)
    assert fitted("list.csv", "--encoder", encoder)["groups"] == 12


# Other formats.


def nifti():
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 3, 8, 8, 8, 1, 1, 1, 1)
    struct.pack_into("<2h", header, 70, 2, 8)
    struct.pack_into("<9f", header, 76, *[1] * 8, 352)
    header[344:348] = b"n+1\0"
    return bytes(header) + bytes(range(256)) * 2


def names_format(*words, saying):
    message = refused(*words, saying=saying).stderr
    assert "damaged" not in message
    assert "missing" not in message
    assert "convert" in message.lower() or "save" in message.lower()


@pytest.mark.parametrize("name", ["knee.nii", "knee.nii.gz", "KNEE.NII.GZ"])
def test_a_nifti_file_is_named(name, encoder):
    Path(name).write_bytes(gzip.compress(nifti()) if name.lower().endswith(".gz") else nifti())
    names_format("embed", name, "--encoder", encoder, "-o", "out.npz", saying=[name, "NIfTI"])


@pytest.mark.parametrize("cell", ["{}", "{}.svs", "tensors/{}.pt"])
def test_pytorchs_files_are_named(cell):
    slides = [f"glass{i}" for i in range(12)]
    Path("tensors").mkdir()
    for slide in slides:
        with zipfile.ZipFile(f"tensors/{slide}.pt", "w") as file:
            file.writestr(f"{slide}/data.pkl", pickle.dumps([], 2))
            file.writestr(f"{slide}/data/0", bytes(64))
            file.writestr(f"{slide}/version", "3\n")
    write_list(slide_id=map(cell.format, slides), case_id=range(12), label=CLASSES * 4)
    names_format("fit", "list.csv", "-o", "model.cset", saying=[".pt", "PyTorch"])


# What split writes.


def test_parts_keep_the_names_of_the_features():
    names = [f"{a}_{b}" for a in ("area", "hue", "edge", "grain", "depth") for b in "wxyz"]
    rows = table(120).rename(columns=dict(zip(FEATURES, names, strict=True)))
    rows.to_csv("list.csv", index=False)
    run(*SPLIT)
    run("fit", "parts/support.npz", "-o", "model.cset")
    rows.iloc[:, ::-1].to_csv("turned.csv", index=False)
    expected = p_values("model.cset", "list.csv")
    np.testing.assert_array_equal(p_values("model.cset", "turned.csv"), expected)
    rows.rename(columns={"hue_x": "tint"}).to_csv("other.csv", index=False)
    refused("predict", "model.cset", "other.csv", saying=["hue_x"])


def test_parts_of_a_manifest_keep_its_other_columns():
    scanners, ages = every(2, "Aperio", "Leica, old"), [f"{i:03}" for i in range(60)]
    films(label=CLASSES * 20, Scanner=scanners, age=ages)
    rows = parts().sort_values("age")
    assert list(rows["path"]) == [Path(f"films/{i}.png") for i in range(60)]
    assert list(rows["Scanner"]) == scanners


def test_other_columns_hold_any_text_and_gain_no_role_in_a_part():
    report = "Two lines,\nand a #REF!"
    films(label="old", biopsy=CLASSES * 20, patient="x", report=report, prob_a=0.25, prob_b=0.75)
    rows = parts("--label-column", "biopsy", "--group-column", "none", "--path-column", "file")
    assert set(rows["report"]) == {report}
    assert (set(rows["other_label"]), set(rows["patient"])) == ({"old"}, {"x"})
    # Neither the one patient nor the probabilities are read from a part.
    assert "Read 30 images of 30 patients" in run("split", "parts/test.csv", "-o", "again").stdout


def test_parts_of_features_keep_the_other_columns():
    rows = table(60).assign(scanner=every(2, "Aperio", "Leica"))
    rows.to_csv("list.csv", index=False)
    run(*SPLIT)
    part = coverset.read("parts/support.npz", source_column="scanner")
    assert list(part.sources) == list(rows.set_index("id")["scanner"][part.ids])


@pytest.mark.parametrize("ending", ["csv", "npz"])
def test_parts_keep_findings_as_findings(ending, encoder):
    """One row has both findings, so one part has only rows that would pass for classes."""
    labels = ["Effusion|Nodule", *(["Effusion", "Nodule"] * 30)[1:]]
    if ending == "csv":
        films(label=labels)
    else:
        FEATURES.assign(label=labels).to_csv("list.csv", index=False)
    run(*SPLIT)
    for name in ("support", "test"):
        about = fitted(
            f"parts/{name}.{ending}", *(["--encoder", encoder] if ending == "csv" else [])
        )
        assert about["findings"]
        assert about["classes"] == ["Effusion", "Nodule"]


def test_split_refuses_a_column_that_drowns_the_others():
    rows = table(60)
    rows.assign(f7=1e4 * (2 + rows["f7"])).to_csv("list.csv", index=False)
    refused(*SPLIT, saying=["list.csv", "--feature-columns"])
    assert not Path("parts").exists()


# Tables in memory.


def test_a_manifest_in_a_dataframe_is_read_as_its_file_is(encoder):
    films(label=CLASSES * 20, patient=[f"h{i % 30}" for i in range(60)])
    frame = pd.read_csv("list.csv")
    found, expected = (coverset.embed(x, encoder).to_frame() for x in (frame, "list.csv"))
    pd.testing.assert_frame_equal(found, expected)
    pd.testing.assert_frame_equal(coverset.split(frame), coverset.split("list.csv"))


def test_compare_takes_a_dataframe():
    table(120).to_csv("rows.csv", index=False)
    how = {"methods": "ridge", "shots": 10, "seeds": 2}
    found, expected = (coverset.compare(x, **how).to_frame() for x in (table(120), "rows.csv"))
    pd.testing.assert_frame_equal(found[["coverage", "size"]], expected[["coverage", "size"]])


@pytest.mark.parametrize("index", [[f"case {i}" for i in range(60)], range(59, -1, -1)])
def test_an_index_gives_the_ids(index):
    rows = table(60, 1)
    classifier = ConformalClassifier().fit(rows[FEATURES.columns], rows["label"])
    assert list(classifier.predict_all(FEATURES.set_axis(index)).ids) == list(map(str, index))


def test_every_column_of_a_numeric_dataframe_with_y_is_a_feature():
    X = FEATURES.rename(columns={"f0": "age", "f1": "id", "f2": "label"})
    assert ConformalClassifier().fit(X, CLASSES * 20).n_features_in_ == 20


# The account of what was read.


def write_partly_labelled(name, seed):
    rows = table(66, seed).rename(columns={"label": "dx", "group": "mrn"})
    rows.loc[60:, "dx"] = ""
    rows.assign(mrn=rows["mrn"] + name[0]).to_csv(name, index=False)


def test_fit_split_and_evaluate_say_what_they_read():
    write_partly_labelled("list.csv", 0)
    write_partly_labelled("new.csv", 1)
    evaluate = ("evaluate", "model.cset", "new.csv")
    for words in (("fit", "list.csv", "-o", "model.cset"), SPLIT, evaluate):
        result = run(*words)
        assert re.search(r"\b6[06]\b", line_of(result, "Read "))
        assert "dx" in line_of(result, "Labels: ")
        assert "mrn" in line_of(result, "Patients: ")
        # Unlabelled rows stay in the parts, with their patients.
        assert ("Left out: 6 unlabelled rows" in result.stdout) == (words != SPLIT)
        assert "Labels: " not in run(*words, "--quiet").stdout
    assert json.loads(run(*evaluate, "--json").stdout)["rows"] == 60


def test_python_has_the_account_as_data():
    write_partly_labelled("list.csv", 0)
    write_partly_labelled("new.csv", 1)
    classifier = ConformalClassifier().fit("list.csv")
    whole = coverset.split("list.csv").attrs["account"]
    assert (whole.rows, whole.patients, whole.left_out) == (66, 33, {})
    assert str(whole).startswith("Read 66 rows of 33 patients")
    for account in (classifier.account_, coverset.evaluate(classifier, "new.csv").account):
        assert (account.rows, account.patients) == (60, 30)
        assert sum(account.left_out.values()) == 6
        assert "dx" in account.labels_from
        assert "mrn" in account.patients_from
        assert account.values_from
        assert account.unit
    assert "mrn" in coverset.read("list.csv").account.patients_from
