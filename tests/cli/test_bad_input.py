"""Bad input names its file, row and cause, and changes nothing on disk."""

import io
import json
import resource
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, run
from samples import arrays, save, table

FIT = ("fit", "bad.npz", "-o", "model.cset")
PREDICT = ("predict", "model.cset", "bad.npz", "-o", "out.npz")
PRINT = ("predict", "model.cset", "bad.npz")
EVALUATE = ("evaluate", "model.cset", "bad.npz")
EVERY_READER = [FIT, PREDICT, PRINT, EVALUATE]


@pytest.fixture(autouse=True)
def _existing_outputs():
    run("fit", save("support.npz"), "-o", "model.cset")
    run("predict", "model.cset", "support.npz", "-o", "out.npz")


def rezip(path, member, change):
    """As an editor would, so that the zip's own checksums are right."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)


def header_only(shape):
    header = io.BytesIO()
    description = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, description)
    return header.getvalue()


@pytest.mark.parametrize("command", EVERY_READER)
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinite"), (0, "zero")])
def test_bad_features(command, value, cause):
    features = arrays(900, 1)["features"]
    features[777] = value
    save("bad.npz", 900, features=features, ids=[f"image{i}" for i in range(900)])
    refused(*command, saying=["bad.npz", "row 777", "image777", cause])


@pytest.mark.parametrize("command", [PREDICT, EVALUATE])
def test_a_wrong_width(command):
    np.savez("bad.npz", **arrays(width=21))
    refused(*command, saying=["bad.npz", "width 21", "width 20"])


@pytest.mark.parametrize("label", [3, -1, 0.5, "scc"])
def test_an_unknown_label(label):
    labels = (["bcc", "mel", "nv"] if label == "scc" else [0, 1, 2]) * 20
    labels[41] = label
    save("bad.npz", seed=1, labels=labels)
    refused(*FIT, saying=["bad.npz", "row 41", f'unknown label "{label}', "bcc, mel, nv"])
    said = run(*EVALUATE)
    assert f"1 row has a label that the predictor does not know ({label}" in said.stderr
    assert "of 59 cases" in said.stdout


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"labels": np.ones(60, int)}, "only one class, 'mel'"),
        ({"labels": None}, "no labels"),
        ({"labels": np.eye(3)[np.arange(59) % 3]}, "one entry for each of the 60 rows"),
        ({"group": np.arange(59)}, "`group` has the shape (59,)"),
        ({"group": np.zeros(60)}, "one group"),
        ({"features": None}, "no array named features"),
        ({"features": np.ones(60)}, "rows x width"),
        ({"features": np.ones((60, 20), complex)}, "real numbers"),
        ({"prototypes": np.ones((3, 19))}, "`prototypes` has the shape (3, 19)"),
        ({"prototypes": np.ones((4, 20))}, "3 classes, but has 4 prototypes"),
    ],
)
def test_arrays_that_make_no_support(changes, cause):
    save("bad.npz", **changes)
    refused(*FIT, saying=["bad.npz", cause])


@pytest.mark.parametrize("command", EVERY_READER)
@pytest.mark.parametrize("name", ["features", "labels", "classes"])
def test_pickled_arrays(command, name):
    save("bad.npz", **{name: arrays()[name].astype(object)})
    refused(*command, saying=["bad.npz", name, "pickled"])


@pytest.mark.parametrize("command", EVERY_READER)
@pytest.mark.parametrize("damage", ["cut", "one bit", "short array", "empty"])
def test_a_cut_or_altered_npz(command, damage):
    path = Path(save("bad.npz", 900, 1))
    content = bytearray(path.read_bytes())
    content[content.index(b"\x93NUMPY") + 128] ^= 1
    if damage == "short array":
        rezip(path, "features.npy", lambda array: array[:-4])
    else:
        path.write_bytes({"cut": content[:-500], "one bit": content, "empty": b""}[damage])
    refused(*command, saying=["bad.npz", "truncated or damaged"])


@pytest.mark.parametrize("shape", [(10**9, 512), (2**62, 2**62)])
def test_a_claimed_shape_allocates_nothing(shape):
    rezip(save("bad.npz"), "features.npy", lambda _: header_only(shape))
    refused(*FIT, saying=["bad.npz", str(shape)])


def test_limits_on_width_and_on_ridge():
    np.savez_compressed("bad.npz", features=np.ones((2, 65_537), np.float16))
    refused(*FIT, saying=["bad.npz", "65536"])
    save("bad.npz", 20_001)
    refused(*FIT, "--solver", "ridge", saying=["bad.npz", "N x N", "20000", "landmark-ridge"])


def test_ridge_refuses_what_will_not_fit_in_memory():
    def four_gigabytes():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    save("bad.npz", 19_000)
    refused(
        *FIT,
        "--solver",
        "ridge",
        saying=["bad.npz", "4096 MB", "landmark-ridge"],
        preexec_fn=four_gigabytes,
    )


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("predictor.json", lambda text: text.replace(b'"class"', b'"marginal"'), "altered"),
        ("predictor.json", lambda text: text.replace(b'version": 4', b'version": 5'), "newer"),
        ("predictor.json", lambda text: text[:-20], "damaged"),
        ("predictor.json", lambda text: b"[" * 1_000_000, "damaged"),
        ("labels.npy", lambda array: array[:-4] + bytes(4), "altered"),
        ("features.npy", lambda array: array[:-4] + bytes(4), "altered"),
    ],
)
def test_an_edited_or_newer_predictor(member, change, cause):
    rezip("model.cset", member, change)
    refused("inspect", "model.cset", saying=["model.cset", cause])
    refused("predict", "model.cset", "support.npz", "-o", "out.npz", saying=["model.cset", cause])


def test_swapped_and_missing_files():
    refused("predict", "support.npz", "model.cset", saying=["support.npz", "not a coverset"])
    refused("predict", "model.cset", "absent.npz", saying=["absent.npz", "No such file"])
    refused("fit", "support.npz", "-o", "absent/x.cset", saying=["absent/x.cset", "No such file"])


@pytest.mark.parametrize("command", [PREDICT, EVALUATE])
def test_features_from_another_encoder(command):
    def identity(weights):
        return json.dumps({"name": "m", "weights": weights, "preprocessing": "", "location": ""})

    run("fit", save("support.npz", encoder=identity("aaa")), "-o", "model.cset")
    save("bad.npz", seed=1, encoder=identity("bbb"))
    refused(*command, saying=["bad.npz", "another encoder", "aaa", "bbb"])


@pytest.mark.parametrize("room", [0, 3000, 20_000])
@pytest.mark.parametrize("output", ["model.cset", "out.npz", "out.csv", "out.json"])
def test_a_full_disk(output, room):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # With the most room, each of the predictor's arrays fits, and only the zip of them does not.
    rows = save("rows.npz", 60 if output == "model.cset" else 900)
    command = ("fit", rows) if output == "model.cset" else ("predict", "model.cset", rows)
    refused(*command, "-o", output, saying=[output, "cannot write"], preexec_fn=fill_the_disk)


@pytest.mark.parametrize("command", [("predict", "model.cset", "x.npz"), ("inspect", "model.cset")])
def test_a_full_standard_output(command):
    save("x.npz")
    with Path("/dev/full").open("w") as full:
        refused(*command, saying=["standard output", "No space"], stdout=full)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "train",
        "fit support.npz",
        "fit support.npz -o support.npz",
        "fit support.npz -o x --solver lasso",
        "fit support.npz -o x --alpha 1.5",
        "fit support.npz -o x --alpha mel=0.1 --guarantee marginal",
        "fit support.npz -o x --visual-weight 2",
        "fit support.npz -o x --threads 0",
        "fit support.npz -o x --seed -1",
        "predict model.cset support.npz --alpha ten",
        "predict model.cset support.npz -o support.npz",
        "predict model.cset support.npz -o out.xlsx",
        "embed . -o features.csv",
    ],
)
def test_bad_usage(line):
    assert refused(*line.split(), status=2, saying=[]).stderr


@pytest.mark.parametrize(
    ("words", "nearest"),
    [
        ("fit a.csv -o m.cset --alpha 0.1,mell=0.05", "mel"),
        ("fit a.csv -o m.cset --outcome cancer=bcc,mell", "mel"),
        ("fit a.csv -o m.cset --outcome cancer=bcc,mel --alpha cancre=0.05", "cancer"),
        ("fit a.csv -o m.cset --ordered nv,bbc,mel", "bcc"),
        ("fit a.csv -o m.cset --group-column gruop", "group"),
        ("expert train a.csv -o a.expert --source nroth", "north"),
        ("compare a.csv --methods rigde", "ridge"),
        ("compare a.csv --methods ridge:splt", "ridge:split"),
    ],
)
def test_a_misspelt_name_gets_the_nearest_right_one(words, nearest):
    table().assign(source=["north"] * 30 + ["south"] * 30).to_csv("a.csv", index=False)
    status = 2 if words.startswith("compare") else 1
    refused(*words.split(), saying=[f"Did you mean {nearest}?"], status=status)


def test_a_class_cannot_be_named_as_the_decision_to_review():
    save("bad.npz", classes=["bcc", "Review", "nv"])
    refused(*FIT, saying=["bad.npz", "a class is named Review", "another name"])
