"""The rows that are pooled, fitted and measured are those that the user meant."""

import json
import pickle
import resource
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from h5_files import write_h5
from samples import CLASSES, arrays, save, write_class_folders, write_encoder
from serving import Server

import coverset

FIT = ("-o", "m.cset")
MEASUREMENT = "does not predict measurements or masks"


def labelled(labels, **more):
    features = np.random.default_rng(0).normal(size=(len(labels), 20)).astype(np.float32)
    np.savez("a.npz", features=features, labels=labels, **more)
    return "a.npz"


def patients(first, count=30):
    """Two rows each."""
    names = np.array([first] + [f"{k:04}" for k in range(2, count + 1)])
    return np.tile(names, 2)


@pytest.mark.parametrize(
    "name",
    [
        *("ANONYMOUS", "anon^^^North", "Anonymized^Patient", "Unknown", "none", "REDACTED"),
        *("patient", "no_id", "?", "--", "000000", "XXXX", "-1"),
    ],
)
def test_a_placeholder_is_not_a_patient(name):
    save("a.npz", group=patients(name))
    saying = ["a.npz, row 0", name, "placeholder", "`group` column"]
    refused("fit", "a.npz", "--per", "group", *FIT, saying=saying)


@pytest.mark.parametrize("name", ["0", "000", "ANON123", "patient 7", "Ida", "Nanon", "患者"])
def test_other_names_are_patients(name):
    run("fit", save("a.npz", group=patients(name)), "--per", "group", *FIT)


def test_zeros_may_start_a_numbering():
    numbered = np.char.zfill((np.arange(60) % 30 * 2).astype(str), 5)
    run("fit", save("a.npz", group=numbered), "--per", "group", *FIT)


def test_a_placeholder_gets_no_answer():
    run("fit", save("a.npz", group=np.arange(60) % 30), "--per", "group", *FIT)
    save("new.npz", 60, 1, group=patients("unknown"))
    for command in ("predict", "evaluate"):
        refused(command, "m.cset", "new.npz", saying=["row 0", "placeholder"])
    with Server("m.cset") as server:
        said = server.features(arrays(2)["features"], 422, groups=["ANONYMOUS"] * 2)
    assert b"placeholder" in said


def test_a_group_that_says_missing_is_a_blank():
    counts = []
    for blank in ("", "NA", "#N/A"):
        run("fit", save("a.npz", group=[blank] * 20 + list(np.arange(40) // 2)), *FIT)
        counts.append(json.loads(run("inspect", "m.cset", "--json").stdout)["groups"])
        save("b.npz", 60, 1, group=[blank] * 60)
        assert json.loads(run("evaluate", "m.cset", "b.npz", "--json").stdout)["groups"] == 60
    assert counts == [40] * 3


def write_patients(name, count, seed):
    """Each has two slides, and the first patient's second slide has no tissue."""
    random, centres, table = np.random.default_rng(seed), arrays()["prototypes"], []
    for k in range(2 * count):
        tiles = centres[k // 2 % 3] + 0.4 * random.normal(size=(0 if k == 1 else 7, 20))
        write_h5(f"{name}/{k}.h5", tiles.astype(np.float32))
        table.append((f"{name}/{k}.h5", CLASSES[k // 2 % 3], f"{name}-{k // 2}"))
    pd.DataFrame(table, columns=["path", "label", "group"]).to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def test_a_patient_with_a_bare_slide_goes_to_review():
    fitted = run("fit", write_patients("support", 90, 0), "--per", "group", *FIT)
    assert "1 of 90 groups or slides are incomplete" in fitted.stderr
    new = write_patients("new", 6, 1)
    rows = rows_of(run("predict", "m.cset", new, "--log", "log", "--report", "r.html").stdout)
    assert ["incomplete" in row["flags"] for row in rows] == [True] + [False] * 5
    assert (rows[0]["set"], rows[0]["decision"]) == ("bcc", "review")
    assert json.loads(Path("log").read_text().splitlines()[1])["review"]
    assert "1 answers are incomplete" in Path("r.html").read_text()
    reviewed = np.mean([row["decision"] == "review" for row in rows])
    figures = json.loads(run("evaluate", "m.cset", new, "--json").stdout)
    assert figures["review_rate"] == pytest.approx(reviewed)
    with pytest.warns(UserWarning, match="no tissue|no tiles"):
        frame = coverset.load("m.cset").predict_all(new).to_frame()
    assert list(frame["flags"]) == [row["flags"] for row in rows]


def test_a_missing_file_marks_its_patient_and_makes_no_new_one():
    run("fit", save("a.npz", 180, group=np.arange(180) % 90), "--per", "group", *FIT)
    model = coverset.load("m.cset")

    def lacking(*groups):
        data = coverset.read(save("new.npz", 6, 1, group=list("abcabc")))
        rows = [coverset._native.BareSlide() for _ in groups]
        for row, group in zip(rows, groups, strict=True):
            row.name, row.group = "lost", group
        data.native.schema.missing_rows = rows
        data.native = pickle.loads(pickle.dumps(data.native))
        return data

    frame = model.predict_all(lacking("B", "z")).to_frame()
    assert list(frame["id"]) == ["a", "b", "c"]
    assert ["incomplete" in flags for flags in frame["flags"]] == [False, True, False]
    nameless = lacking("")
    nameless.native.schema.grouped_by_headers = True
    with pytest.raises(coverset.InputError, match="which answer lacks it"):
        model.predict_all(nameless)


def left_out(support, test):
    run("fit", save("a.npz", len(support), features=support, prototypes=None), *FIT)
    save("b.npz", len(test), features=test, prototypes=None)
    result = run("evaluate", "m.cset", "b.npz", "--json")
    return json.loads(result.stdout), result.stderr


def test_evaluate_leaves_out_near_copies():
    support, test = (arrays(300, seed, 400)["features"] for seed in (0, 1))
    # Each is moved to that share of its distance from a support row. The last are too far.
    for rows, share in [(slice(0, 14), 0.1), (slice(240, 250), 0.25), (slice(20, 30), 0.55)]:
        test[rows] = 3 * (support[rows] + share * (test[rows] - support[rows]))
    figures, said = left_out(support, test)
    assert (figures["near_copies_left_out"], figures["rows"]) == (24, 276)
    assert "24 rows are near-copies" in said


@pytest.mark.parametrize(("rows", "width"), [(12, 64), (150, 64), (30, 3), (3000, 8), (3000, 16)])
def test_rows_that_are_merely_alike_are_measured(rows, width):
    random = np.random.default_rng(0)
    classes = random.normal(size=(3, width))[np.arange(rows) % 3]
    noise = 0.05 if width > 3 else 1
    figures, _ = left_out(*(classes + noise * random.normal(size=(2, rows, width))))
    assert (figures["near_copies_left_out"], figures["rows"]) == (0, rows)


@pytest.mark.parametrize(
    "labels",
    [
        np.random.default_rng(0).integers(15, 30, 60),
        np.random.default_rng(0).integers(0, 18, 60) * 5,
        np.random.default_rng(0).integers(2000, 2500, 60),
        np.random.default_rng(0).normal(25, 4, 60).round(1).astype(str),
        [f"masks/{k}.nii.gz" for k in range(30)],
    ],
)
def test_measurements_and_masks_are_refused(labels):
    said = refused("fit", labelled(labels), *FIT, saying=[MEASUREMENT, "--ordered"]).stderr
    assert "patients" not in said


def test_measurements_with_many_rows_are_warned_of_and_grades_are_not():
    ages = np.random.default_rng(0).integers(40, 52, 300)
    assert MEASUREMENT in run("fit", labelled(ages), *FIT).stderr
    scattered = np.repeat([18, 23, 31, 37, 44, 45, 52, 58, 66, 71, 79, 83], 3)
    assert MEASUREMENT in run("fit", labelled(scattered), *FIT).stderr
    grades = ",".join(map(str, np.unique(ages[:50])))
    assert MEASUREMENT not in run("fit", labelled(ages[:50]), "--ordered", grades, *FIT).stderr


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(20) % 10,
        np.random.default_rng(0).integers(0, 100, 1200),
        np.repeat(np.random.default_rng(0).choice(1000, 20, False), [2, 4] * 10),
        np.random.default_rng(0).choice(1000, 20, False),
        np.tile(["0", "0.5", "1", "2", "3"], 4),
        np.tile([-1, 1], 20),
        np.tile([-2, -1, 0, 1, 2], 8),
    ],
)
def test_numbered_classes_are_left_alone(labels):
    said = run("fit", labelled(labels), *FIT).stderr
    assert MEASUREMENT not in said
    assert "missing label" not in said


@pytest.mark.parametrize("labels", [[0, 1, 2, -1], [0, 1, -100], ["a", "b", "Unlabelled"]])
def test_a_class_named_like_a_missing_label(labels):
    said = run("fit", labelled(np.tile(labels, 10)), *FIT).stderr
    assert said.count("which looks like a missing label, and would be read as a class") == 1
    assert f"row {len(labels) - 1} " in said


def test_images_are_doubted_before_they_are_encoded():
    write_class_folders("images").joinpath("nv").rename("images/unknown")
    saying = ["looks like a missing label"]
    refused("fit", "images", "--encoder", "./absent", *FIT, saying=saying)
    said = run("fit", "images", "--encoder", write_encoder("e"), *FIT).stderr
    assert said.count(saying[0]) == 1


def said_of_outputs(labels, columns, signal):
    """`columns` has the class that each column really stands for."""
    noise = np.random.default_rng(0).normal(size=(len(labels), len(columns)))
    np.savez("a.npz", logits=noise + signal * (labels[:, None] == columns), labels=labels)
    return run("fit", "a.npz", *FIT).stderr


def test_columns_in_another_order():
    as_text = np.array(sorted(range(12), key=str))
    said = said_of_outputs(np.arange(120) % 12, as_text, 5)
    assert "another order (0, 1, 10, 11, 2," in said
    assert "`classes`" in said
    assert json.loads(run("evaluate", "m.cset", "a.npz", "--json").stdout)["size"] > 5
    assert "another order (1, 0)" in said_of_outputs(np.arange(60) % 2, np.array([1, 0]), 3)
    assert "(0, 2, 1, 3)" in said_of_outputs(np.arange(200) % 4, np.array([0, 2, 1, 3]), 2)


@pytest.mark.parametrize(("classes", "rows"), [(2, 20), (3, 600), (12, 24), (50, 3000)])
def test_a_poor_classifier_is_not_in_another_order(classes, rows):
    for signal in (0, 1):
        said = said_of_outputs(np.arange(rows) % classes, np.arange(classes), signal)
        assert "another order" not in said


def test_a_random_sample_may_have_equal_counts():
    bounded = ("fit", save("a.npz", 300), "--max-error", 0.2)
    refused(*bounded, *FIT, saying=["equal counts", "--random-sample"])
    refused("fit", "a.npz", "--random-sample", *FIT, saying=["needs --max-error"], status=2)
    run(*bounded, "--random-sample", *FIT)
    assert b"random_sample" not in np.load("m.cset")["predictor.json"]
    coverset.ConformalClassifier(max_error=0.2, random_sample=True).fit("a.npz").save("p.cset")
    assert Path("p.cset").read_bytes() == Path("m.cset").read_bytes()


def test_a_change_of_procedure_for_memory_is_announced():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    # Thirty patients have every class, so the fit for each class leaves out many rows.
    rows = np.arange(4000)
    labelled(rows % 100, group=np.where(rows < 3000, rows // 100, rows))
    said = run("fit", "a.npz", "--threads", 1, *FIT, preexec_fn=limit)
    assert "this machine's memory" in " ".join(said.stdout.split())


@pytest.mark.parametrize("stored", [False, True])
def test_a_file_that_is_skipped_marks_its_patient_also_in_stored_features(stored):
    names = sorted(write_class_folders("data").glob("*/*"))
    lines = [f"{name},{name.parent.name},p{i // 2}" for i, name in enumerate(names)]
    Path("list.csv").write_text("\n".join(["path,label,group", *lines]))
    options = ["--encoder", write_encoder("encoder")]
    run("fit", "list.csv", "--per", "group", *options, *FIT)
    names[3].unlink()
    new = ["list.csv", "--skip-missing", *options]
    if stored:
        run("embed", *new, "-o", "new.npz")
    rows = rows_of(run("predict", "m.cset", *(["new.npz"] if stored else new)).stdout)
    assert [(x["id"], x["decision"]) for x in rows if "incomplete" in x["flags"]] == [
        ("p1", "review")
    ]
