"""The same rows in every form, each written by the library that people write it with."""

import functools
import io
import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import refused, rows_of, run, shared_data
from samples import CLASSES, arrays, p_values, save, table


def data(rows, seed):
    frame = table(rows, seed)
    return frame, frame.filter(regex=r"^f\d").to_numpy()


def npz(name, frame, features, write=np.savez, **options):
    texts = {"labels": frame["label"].to_numpy(str), "group": frame["group"].to_numpy(str)}
    write(f"{name}.npz", features=np.asarray(features, **options), **texts)
    return [f"{name}.npz"]


def zip64(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, array in members.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def npy(name, frame, features, **options):
    np.save(f"{name}.npy", np.asarray(features, **options))
    frame[["label", "group"]].to_csv(f"{name}.csv")
    return [f"{name}.npy", "--labels", f"{name}.csv"]


def text(name, frame, _, suffix=".csv", above="", change=lambda frame: frame, **options):
    Path(name + suffix).write_bytes((above + change(frame).to_csv(**options)).encode())
    return [name + suffix]


def parquet(name, frame, _):
    frame.astype({"label": "category"}).set_index("id").to_parquet(f"{name}.parquet")
    return [f"{name}.parquet"]


def parquet_lists(name, frame, features, kind):
    columns = {"embedding": pa.array(list(features), kind)} | {
        key: frame[key] for key in ("label", "group")
    }
    pq.write_table(pa.table(columns), f"{name}.parquet", row_group_size=7)
    return [f"{name}.parquet"]


def one_h5(name, frame, features):
    with h5py.File(f"{name}.h5", "w") as file:
        file.create_dataset("features", data=features, chunks=(1, features.shape[1]))
    return [f"{name}.h5", *npy(name, frame, features)[1:]]


def h5_for_each_row(name, frame, features):
    Path(name).mkdir()
    for slide, row in zip(frame["id"], features, strict=True):
        with h5py.File(f"{name}/{slide}.h5", "w") as file:
            file["features"] = row
    names = {"id": "slide_id", "group": "case_id"}
    frame[["group", "id", "label"]].rename(columns=names).to_csv(f"{name}.csv")
    return [name, "--labels", f"{name}.csv"]


def labels_by_id(name, frame, _):
    frame.drop(columns=["label", "group"]).to_csv(f"{name}.csv", index=False)
    frame[["id", "label", "group"]][::-1].to_parquet(f"{name}.parquet")
    return [f"{name}.csv", "--labels", f"{name}.parquet"]


def numbered(frame):
    return frame.rename(columns=lambda name: name.removeprefix("f"))


form = functools.partial
FORMS = {
    "compressed npz": form(npz, write=np.savez_compressed),
    "zip64 npz": form(npz, write=zip64),
    "fortran npz": form(npz, order="F", dtype=">f8"),
    "npy": npy,
    "fortran npy": form(npy, order="F", dtype=float),
    "csv": form(text, index=False),
    "csv with an index and an age": form(text, change=lambda x: numbered(x).assign(age=50)),
    "csv with sorted columns": form(text, change=lambda x: x.sort_index(axis=1)),
    "tsv": form(text, suffix=".TSV", sep="\t", quoting=1),
    "european csv": form(text, sep=";", decimal=",", lineterminator="\r\n", above="\ufeff"),
    "quoted decimal commas": form(text, decimal=",", index=False),
    "titles and blank rows": form(
        text,
        above="Features, second run\nID,see below" + "," * 22 + "\n\n",
        lineterminator="\n\n ,\n",
        change=lambda x: x.rename(columns=lambda name: f" {name.upper()} "),
    ),
    "parquet": parquet,
    "parquet lists": form(parquet_lists, kind=pa.list_(pa.float32())),
    "parquet fixed lists": form(parquet_lists, kind=pa.list_(pa.float64(), 20)),
    "h5": one_h5,
    "a folder of h5": h5_for_each_row,
    "labels by id": labels_by_id,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_predictor_and_p_values(name):
    support, new = data(90, 0), data(450, 1)
    run("fit", *npz("plain", *support), "-o", "plain.cset")
    run("fit", *FORMS[name]("support", *support), "-o", "model.cset")
    assert Path("model.cset").read_bytes() == Path("plain.cset").read_bytes()

    plain, other = npz("plain", *new), FORMS[name]("new", *new)
    expected = p_values("model.cset", *plain)
    assert len(np.unique(expected)) > 20
    np.testing.assert_array_equal(p_values("model.cset", *other), expected)
    evaluate = ("evaluate", "model.cset", "--json")
    assert run(*evaluate, *other).stdout == run(*evaluate, *plain).stdout


@pytest.mark.parametrize("labels", ["labels.npy", "labels.txt"])
def test_a_bare_list_of_labels(labels):
    rows = arrays()
    np.save("features.npy", rows["features"])
    np.save("labels.npy", rows["labels"].astype(np.uint16))
    np.savetxt("labels.txt", rows["labels"], "%d")
    run("fit", "features.npy", "--labels", labels, "-o", "a.cset")
    run("fit", save("b.npz", classes=None, prototypes=None, logit_scale=None), "-o", "b.cset")
    assert Path("a.cset").read_bytes() == Path("b.cset").read_bytes()

    np.save("features.npy", rows["features"][1:])
    fit = ("fit", "features.npy", "-o", "a.cset")
    refused(*fit, "--labels", labels, saying=[labels, "60 labels", "59 rows"])
    refused(*fit, saying=["no labels", "--labels"])
    refused(
        *fit, "--labels", "labels.npy", "--group-column", "p", saying=["no `p`", "--group-column"]
    )


def test_the_fca_authors_cache_has_the_logarithm_of_the_scale():
    rows = arrays()
    np.savez(
        "cache.npz",
        feats_ds=rows["features"],
        refs_ds=rows["labels"].astype(float),
        initial_prototypes=rows["prototypes"],
        logit_scale=np.log(rows["logit_scale"]),
    )
    assert not run("fit", "cache.npz", "--solver", "ss-text", "-o", "a.cset").stderr
    run("fit", save("own.npz", classes=None), "--solver", "ss-text", "-o", "b.cset")
    new = save("new.npz", 200, 1, classes=None)
    np.testing.assert_array_equal(p_values("a.cset", new), p_values("b.cset", new))


def softmax_rows():
    random = np.random.default_rng(0)
    labels = np.arange(120) % 3
    logits = random.normal(size=(120, 3)) + 2 * np.eye(3)[labels]
    probabilities = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    return np.array(CLASSES)[labels], {"logits": logits, "probabilities": probabilities}


@pytest.mark.parametrize(
    ("content", "header", "options"),
    [
        ("probabilities", "{}", []),
        ("probabilities", "prob_{}", []),
        ("probabilities", "P {}", []),
        ("logits", "logit_{}", []),
        ("logits", "{}", ["--content", "logits"]),
    ],
)
def test_a_table_of_a_classifiers_outputs(content, header, options):
    labels, values = softmax_rows()
    np.savez("plain.npz", labels=labels, classes=CLASSES, **{content: values[content]})
    frame = pd.DataFrame(values[content], columns=[header.format(name) for name in CLASSES])
    frame = frame.assign(label=labels, age=70)
    frame.to_csv("support.csv")
    frame.iloc[:, ::-1].to_csv("reversed.csv")
    run("fit", "plain.npz", "-o", "plain.cset")
    assert f"your own {content}" in run("fit", "support.csv", *options, "-o", "a.cset").stdout
    expected = p_values("plain.cset", "plain.npz")
    np.testing.assert_array_equal(p_values("a.cset", "reversed.csv"), expected)


def test_an_npy_whose_rows_sum_to_one_holds_probabilities():
    labels, values = softmax_rows()
    np.save("values.npy", values["probabilities"])
    np.save("labels.npy", labels)
    fit = ("fit", "values.npy", "--labels", "labels.npy", "-o", "model.cset")
    result = run(*fit)
    assert "your own probabilities" in result.stdout
    assert "--content features" in result.stderr
    assert "ridge" in run(*fit, "--content", "features").stdout
    assert len(rows_of(run("predict", "model.cset", "values.npy").stdout)) == 120


def test_published_cifar_probabilities():
    folder = shared_data("cifar10-softmax")
    labels = ("--labels", folder / "cifar10_test_set_original_labels.npy")
    run("fit", folder / "cifar10_test_set_pyx.npy", *labels, "-o", "model.cset")
    assert "accuracy: 92.9%" in run("inspect", "model.cset").stdout


def test_a_zip_that_claims_more_than_it_can_hold():
    header = io.BytesIO()
    description = {"descr": "<f4", "fortran_order": True, "shape": (50_000_000, 20)}
    np.lib.format.write_array_header_1_0(header, description)
    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("features.npy", header.getvalue())
    content = bytearray(Path("bomb.npz").read_bytes())
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, 4_000_000_128)
    Path("bomb.npz").write_bytes(content)
    run("fit", save("support.npz"), "-o", "model.cset")
    refused("predict", "model.cset", "bomb.npz", saying=["bomb.npz", "claims 4000000128 bytes"])
