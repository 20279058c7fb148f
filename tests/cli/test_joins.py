"""A second table gives each row the label of its own key, or the run stops."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from PIL import Image
from samples import CLASSES, arrays, p_values, save, table, write_encoder

import coverset

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")

FIT = ("fit", "rows.csv", "--labels", "second.csv", "-o", "model.cset")
ROWS = table(60)
FEATURES = ROWS.filter(regex=r"^f\d")
LABELS = list(ROWS["label"])
KEYS = [f"K{7 * i + 100}" for i in range(60)]


def write(own, second, shuffle=True):
    """`own` are the columns beside the features."""
    pd.DataFrame(own, FEATURES.index).join(FEATURES).to_csv("rows.csv", index=False)
    second = pd.DataFrame(second)
    second = second.sample(frac=1, random_state=0) if shuffle else second
    second.to_csv("second.csv", index=False)


def joined(**options):
    return coverset.read("rows.csv", labels="second.csv", **options)


def account(result):
    starts = ("Read ", "Labels: ", "Patients: ", "Left out: ")
    lines = result.stdout.splitlines()
    return {start.strip(": "): x for start in starts for x in lines if x.startswith(start)}


@pytest.mark.parametrize(
    ("own", "theirs", "options"),
    [
        ("Subject ID", "Subject ID", []),
        ("Subject ID", "Subject ID", ["--id-column", "Subject ID"]),
        ("MRN", "participant", []),
        ("accession", "accession", []),
        ("accession", "Accession ", []),
        ("accession", "exam", ["--join", "accession=exam"]),
    ],
)
def test_labels_in_another_order_follow_their_key(own, theirs, options):
    write({own: KEYS}, {theirs: KEYS, "Diagnosis": LABELS})
    pd.read_csv("rows.csv").assign(label=LABELS).to_csv("whole.csv", index=False)
    run("fit", "whole.csv", "-o", "whole.cset")
    assert "position" not in run(*FIT, *options).stderr
    new = save("new.npz", 90, 1)
    np.testing.assert_array_equal(p_values("model.cset", new), p_values("whole.cset", new))


def test_many_images_take_their_patients_label():
    random, patients = np.random.default_rng(0), [f"S-{k:02}" for k in range(21)]
    Path("scans").mkdir()
    lines = [(patient, f"scans/{random.bytes(5).hex()}.png") for patient in patients * 2]
    for _, name in lines:
        Image.fromarray(random.integers(0, 255, (12, 12, 3), np.uint8)).save(name)
    pd.DataFrame(lines, columns=["Subject", "File"]).to_csv("rows.csv", index=False)
    grades = dict(zip([*patients, "S-98", "S-99"], ["low", "high", "high"] * 8, strict=False))
    pd.Series(grades, name="grade").rename_axis("Subject")[::-1].to_csv("second.csv")
    encoder = write_encoder("encoder")

    said = account(run(*FIT, "--label-column", "grade", "--encoder", encoder))
    assert "42" in said["Read"]
    assert "second.csv" in said["Labels"]
    assert "Subject" in said["Patients"]
    data = coverset.embed("rows.csv", encoder, labels="second.csv", label_column="grade")
    assert list(data.groups) == patients * 2
    assert list(data.labels) == [grades[patient] for patient in patients * 2]


def test_a_folders_images_take_the_labels_of_the_patients_in_their_names():
    random, patients = np.random.default_rng(0), [f"TCGA-AA-{k:04}" for k in range(12)]
    Path("scans").mkdir()
    for name in [f"scans/{patient}-0{k}Z.png" for patient in patients for k in (1, 2)]:
        Image.fromarray(random.integers(0, 255, (12, 12, 3), np.uint8)).save(name)
    labels = dict(zip(patients[::-1], CLASSES * 4, strict=True))
    pd.Series(labels, name="label").rename_axis("case_id").to_csv("second.csv")
    data = coverset.embed("scans", write_encoder("encoder"), labels="second.csv")
    assert list(data.labels) == [labels[name[:12]] for name in data.ids]


def test_rows_that_share_a_partner_are_one_group():
    exams = KEYS[:30] * 2
    write({"accession": exams}, {"accession": KEYS[:30], "label": LABELS[:30]})
    assert list(joined().groups) == exams


def test_films_take_their_studys_label_and_patient():
    studies = {"exam": KEYS[:30], "subject_id": list(range(15)) * 2, "label": LABELS[:30]}
    write({"exam": KEYS[:30] * 2}, studies)
    result = run(*FIT)
    assert "60 rows of 15 patients" in result.stdout
    assert "--group-column" not in result.stderr


def test_a_shared_column_tells_apart_the_rows_that_repeat_a_key():
    keys = {"patient": KEYS[:30] * 2, "eye": ["left"] * 30 + ["right"] * 30}
    labels = LABELS[:30] + LABELS[1:31]
    write(keys, keys | {"label": labels})
    assert list(joined().labels) == labels


def test_row_numbers_do_not_overrule_the_patients():
    numbers = {"id": range(60)}
    write(numbers | {"MRN": KEYS}, numbers | {"patient": KEYS[::-1], "label": LABELS[::-1]})
    refused(*FIT, saying=["--join MRN=patient"])
    assert list(joined(join="MRN=patient").labels) == LABELS


def test_keys_with_other_names_are_not_paired_by_position():
    write({"accession": KEYS}, {"exam": KEYS, "label": LABELS})
    refused(*FIT, saying=["--join", "accession", "exam"])


def test_shared_columns_that_disagree_are_a_question():
    orders = [f"o{i}" for i in range(60)]
    write(
        {"exam": KEYS, "order": orders},
        {"exam": KEYS, "order": np.roll(orders, 1), "label": LABELS},
    )
    refused(*FIT, saying=["--join", "exam", "order"])
    assert list(joined(join="exam").labels) == LABELS
    assert list(joined(join="order").labels) == list(np.roll(LABELS, -1))
    refused(*FIT, "--join", "ward", saying=["--join", "ward"])


def test_shared_columns_that_agree_are_no_question():
    keys = {"exam": KEYS, "order": [f"o{i}" for i in range(60)]}
    write(keys, keys | {"label": LABELS})
    assert list(joined().labels) == LABELS


@pytest.mark.parametrize("own", [{}, {"patient": KEYS}, {"id": KEYS}])
def test_position_is_announced_where_one_side_has_no_key(own):
    write(own, {"label": LABELS}, shuffle=False)
    assert "position" in run(*FIT).stderr
    assert list(joined().labels) == LABELS


def test_rows_that_are_paired_by_position_must_agree_in_a_shared_column():
    sides = ["left", "right"] * 30
    write({"side": sides}, {"side": sides, "label": LABELS}, shuffle=False)
    assert "position" in run(*FIT).stderr
    write({"side": sides}, {"side": [*sides[:59], "left"], "label": LABELS}, shuffle=False)
    refused(*FIT, saying=["second.csv", "side", "left"])


def test_position_can_be_asked_for():
    write({"id": KEYS}, {"id": range(60), "label": LABELS}, shuffle=False)
    refused(*FIT, saying=["second.csv", KEYS[0]])
    assert list(joined(join="none").labels) == LABELS


@pytest.mark.parametrize("key", ["id", "patient_no", "accession"])
def test_a_key_that_is_missing_is_shown(key):
    write({key: KEYS}, {key: [*KEYS[:41], "K9", *KEYS[42:]], "label": LABELS})
    refused(*FIT, saying=["second.csv", KEYS[41]])


@pytest.mark.parametrize("key", ["id", "patient_no", "accession"])
def test_a_key_with_two_labels_is_shown(key):
    write({key: KEYS}, {key: [*KEYS, KEYS[40]], "label": [*LABELS, LABELS[41]]})
    refused(*FIT, saying=["second.csv", KEYS[40]])


def test_two_swapped_rows_are_not_paired_by_position():
    patients = [f"P{i}x" for i in range(60)]
    theirs = [*patients[:30], patients[31], patients[30], *patients[32:]]
    write({"patient": patients}, {"patient": theirs, "label": LABELS}, shuffle=False)
    expected = [*LABELS[:30], LABELS[31], LABELS[30], *LABELS[32:]]
    assert list(joined().labels) == expected


def test_a_table_of_which_nothing_would_be_used_is_refused():
    write({"id": KEYS, "label": LABELS}, {"id": KEYS, "remark": "seen"})
    refused(*FIT, saying=["second.csv"])


def test_join_without_a_second_table_is_refused():
    with pytest.raises(ValueError, match="join"):
        coverset.read(save("rows.npz"), join="id")


def test_a_dataframe_serves_as_the_second_table():
    second = pd.DataFrame({"id": KEYS, "label": LABELS}).sample(frac=1, random_state=0)
    write({"id": KEYS}, second)
    assert list(coverset.read("rows.csv", labels=second).labels) == LABELS
    assert list(coverset.read("rows.csv", labels=second.set_index("id")).labels) == LABELS


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ("east/{}.jpg", "{}"),
        ("{}.png", "export/2024/{}.png"),
        ("cohort/east/{}.JPG", "east/{}"),
        ("{}.h5", "{}.svs"),
        ("{}.A1", "{}.A1.svs"),
    ],
)
def test_a_name_matches_without_its_ending_or_leading_folders(own, theirs):
    write({"id": map(own.format, KEYS)}, {"id": map(theirs.format, KEYS), "label": LABELS})
    assert list(joined().labels) == LABELS


PAIRS = [("east/{}.png", "west/{}.png"), ("{}.C2", "{}.D2"), ("{}.1", "{}.2")]


def paired(first, second):
    return [name.format(key) for name in (first, second) for key in KEYS[:30]]


@pytest.mark.parametrize(("first", "second"), [*PAIRS, ("{}.png", "old/{}.png")])
def test_an_exact_match_wins(first, second):
    ids, labels = paired(first, second), LABELS[:30] + LABELS[1:31]
    write({"id": ids}, {"id": ids, "label": labels})
    assert list(joined().labels) == labels


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_a_row_never_takes_the_label_of_a_similar_name(first, second):
    ids = paired(first, second)
    write({"id": ids}, {"id": ids[:30], "label": LABELS[:30]})
    refused(*FIT, "--group-by", "none", saying=[ids[30]])


def test_a_loose_match_must_be_the_only_candidate():
    ids = paired(*PAIRS[0])
    write({"id": ids}, {"id": KEYS[:30], "label": LABELS[:30]})
    refused(*FIT, "--group-by", "none", saying=["second.csv", KEYS[0]])
    write({"id": KEYS}, {"id": [f"east/{x}" for x in KEYS] + [f"west/{KEYS[0]}"], "label": "nv"})
    refused(*FIT, saying=["second.csv", KEYS[0]])


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_monitor_matches_in_the_same_way(first, second):
    ids = paired(first, second)
    run("fit", save("support.npz", 90, 1), "-o", "model.cset")
    write({"id": ids}, {"id": ids[:30], "label": LABELS[:30]})
    answers = run("predict", "model.cset", "rows.csv", "--log", "log", "--group-by", "none")
    sets = [row["set"].split("|") for row in rows_of(answers.stdout)]
    found = json.loads(
        run("monitor", "model.cset", "log", "--labels", "second.csv", "--json").stdout
    )
    assert found["labelled"] == 30
    assert found["coverage"] == pytest.approx(np.mean([LABELS[i] in sets[i] for i in range(30)]))
    in_memory = coverset.monitor(coverset.load("model.cset"), "log", pd.read_csv("second.csv"))
    assert (in_memory.labelled, in_memory.coverage) == (30, found["coverage"])


@pytest.mark.parametrize("names", [CLASSES[::-1], ["benign", "malignant", "benign"]])
@pytest.mark.parametrize("stored", ["rows.npz", "rows.csv"])
def test_new_labels_replace_those_of_stored_features(stored, names):
    new = np.array(names)[arrays()["labels"]]
    write({"id": KEYS, "label": LABELS}, {"id": KEYS, "label": new})
    bare = {"prototypes": None, "logit_scale": None, "ids": KEYS}
    save("rows.npz", **bare)
    run("fit", stored, "--labels", "second.csv", "-o", "model.cset")
    run("fit", save("whole.npz", labels=new, classes=None, **bare), "-o", "whole.cset")
    found, expected = coverset.load("model.cset"), coverset.load("whole.cset")
    assert sorted(found.classes_) == sorted(set(names))
    probe, order = arrays(90, 1)["features"], np.argsort(found.classes_)
    np.testing.assert_allclose(found.predict_p(probe)[:, order], expected.predict_p(probe))
