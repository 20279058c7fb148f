"""JSON Lines, and Parquet as Hugging Face's `datasets` writes it, give what plain files give."""

import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import refused, run
from dicom_files import write
from PIL import Image
from samples import CLASSES, arrays, p_values, table, write_encoder

ROWS = table(60)
FEATURES = arrays()["features"].tolist()
FINDINGS = [[], ["mel"], ["bcc", "nv"], ["nv"], ["bcc", "mel"]] * 12
FILE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def listed_rows(labels=ROWS["label"]):
    return [
        {"id": name, "label": label, "group": group, "embedding": features}
        for name, label, group, features in zip(
            ROWS["id"], labels, ROWS["group"], FEATURES, strict=True
        )
    ]


def write_hub(name, columns, **features):
    notes = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    pq.write_table(pa.table(columns, metadata=notes), name, row_group_size=7)
    return name


def class_label(names):
    return {"names": names, "_type": "ClassLabel"}


def assert_as_csv(name, labels=ROWS["label"]):
    ROWS.assign(label=labels).to_csv("plain.csv", index=False)
    summaries = []
    for source, predictor in ("plain.csv", "plain.cset"), (name, "m.cset"):
        run("fit", source, "-o", predictor, "--alpha", 0.3)
        summaries.append(json.loads(run("inspect", predictor, "--json").stdout))
    assert summaries[0] == summaries[1]
    np.testing.assert_array_equal(p_values("m.cset", name), p_values("plain.cset", "plain.csv"))


def joined(findings):
    return ["|".join(names) or "(none)" for names in findings]


def test_json_lines_with_a_list_of_features():
    rows = [dict(reversed(row.items())) if i % 2 else row for i, row in enumerate(listed_rows())]
    rows[3]["notes"] = {"seen": [{"by": "A"}]}
    rows[4]["remark"] = float("nan")
    text = "\ufeff" + lines_of(rows).replace("\n", "\r\n\r\n").rstrip()
    Path("t.ndjson.gz").write_bytes(gzip.compress(text.encode()))
    assert_as_csv("t.ndjson.gz")


def test_json_lines_with_a_key_for_each_feature_and_booleans():
    rows = ROWS.assign(label=ROWS["label"] == "mel").to_dict("records")
    Path("t.jsonl").write_text(lines_of(rows))
    assert_as_csv("t.jsonl", [str(row["label"]).lower() for row in rows])


def test_a_key_that_only_late_lines_have_and_lines_over_several_blocks():
    ROWS.to_csv("plain.csv", index=False)
    run("fit", "plain.csv", "-o", "m.cset")
    rows = [{"embedding": FEATURES[i % 60]} for i in range(6000)]
    Path("t.jsonl").write_text(lines_of(rows))
    assert Path("t.jsonl").stat().st_size > 2 * 2**20
    expected = np.tile(p_values("m.cset", "plain.csv"), (100, 1))
    np.testing.assert_array_equal(p_values("m.cset", "t.jsonl"), expected)
    Path("t.jsonl").write_text(lines_of([*rows, rows[0] | {"name": {"a": 1}}]))
    refused("predict", "m.cset", "t.jsonl", "--id-column", "name", "-o", "x.csv", saying=["6001"])


@pytest.mark.parametrize("findings", [FINDINGS, [[name] for name in ROWS["label"]]])
def test_lists_of_names_are_findings(findings):
    expected = [label + "|" for label in joined(findings)]
    rows = listed_rows(findings)
    Path("t.jsonl").write_text(lines_of(rows))
    assert_as_csv("t.jsonl", expected)
    pq.write_table(pa.Table.from_pylist(rows), "t.parquet", row_group_size=7)
    assert_as_csv("t.parquet", expected)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"label": "mel", "embedding": [1, 2', ["line 4", "not valid JSON"]),
        ('["mel"]', ["line 4", "not a JSON object"]),
        ('{"label": "mel", "label": "nv"}', ["line 4", "`label` twice"]),
        ({"embedding": [1, 2]}, ["row 4", "`embedding` does not have 20 numbers"]),
        ({"embedding": [None] + [1] * 19}, ["row 4", "`embedding` lacks a number"]),
        ({"label": [0, 1]}, ["row 4", "`label` is a list of numbers"]),
        ({"label": {"name": "mel"}}, ["row 4", "`label` holds an object"]),
    ],
)
def test_a_bad_line_is_named(line, words):
    rows = listed_rows()
    bad = line if isinstance(line, str) else json.dumps(rows[2] | line)
    Path("t.jsonl").write_text(f"{lines_of(rows[:2])}\n{bad}\n{lines_of(rows[3:])}")
    refused("fit", "t.jsonl", "-o", "x.cset", saying=["t.jsonl", *words])


def hub_columns(labels):
    return {"id": ROWS["id"], "label": labels, "group": ROWS["group"], "embedding": FEATURES}


def test_class_labels_are_read_as_their_names():
    names = CLASSES[::-1]
    numbers = [names.index(label) for label in ROWS["label"]]
    assert_as_csv(write_hub("t.parquet", hub_columns(numbers), label=class_label(names)))
    write_hub("t.parquet", hub_columns([-1] * 60), label=class_label(names))
    run("predict", "m.cset", "t.parquet")
    said = refused("fit", "t.parquet", "-o", "x.cset", saying=["label"]).stderr
    assert "-1" not in said
    write_hub("t.parquet", hub_columns([*numbers[:-1], 3]), label=class_label(names))
    refused("fit", "t.parquet", "-o", "x.cset", saying=["row 60", "only 3 classes"])


@pytest.mark.parametrize("as_list", [True, False])
def test_outputs_are_in_the_order_of_the_class_labels(as_list):
    names, numbers = ["nv", "bcc", "mel"], np.arange(60) % 3
    logits = 6 * np.eye(3)[numbers] + np.random.default_rng(0).normal(size=(60, 3))
    columns = (
        {"logits": list(logits)} if as_list else {f"logit_{k}": logits[:, k] for k in range(3)}
    )
    write_hub("t.parquet", columns | {"label": numbers}, label=class_label(names))
    run("fit", "t.parquet", "-o", "m.cset")
    best = p_values("m.cset", "t.parquet").argmax(1)
    assert list(np.load("p_values.npz")["classes"][best]) == names * 20


def test_a_predictor_of_numbered_classes_gets_the_numbers():
    numbers = [CLASSES.index(label) for label in ROWS["label"]]
    run("fit", write_hub("plain.parquet", hub_columns(numbers)), "-o", "m.cset")
    columns = hub_columns(numbers) | {"embedding": arrays(seed=1)["features"].tolist()}
    del columns["id"], columns["group"]
    write_hub("a.parquet", columns)
    write_hub("b.parquet", columns, label=class_label(CLASSES))
    a, b = (run("evaluate", "m.cset", name, "--json").stdout for name in ("a.parquet", "b.parquet"))
    assert a == b


@pytest.mark.parametrize("spelling", ["List", "Sequence", None])
def test_lists_of_class_labels_are_findings(spelling):
    item = class_label(CLASSES)
    numbers = [[CLASSES.index(name) for name in names] for names in FINDINGS]
    feature = {"feature": item, "_type": spelling} if spelling else [item]
    assert_as_csv(write_hub("t.parquet", hub_columns(numbers), label=feature), joined(FINDINGS))


def write_pictures(count=24):
    """Of each kind in turn. The JPEGs are on their sides, and large enough to be shrunk."""
    random = np.random.default_rng(0)
    Path("pictures").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    kinds = ["jpg", "png", "tif", "webp", "bmp"]
    paths = [Path(f"pictures/{i:02}.{kinds[i % 5]}") for i in range(count)]
    for path in paths:
        pixels = random.integers(0, 256, (100, 80, 3), np.uint8)
        Image.fromarray(pixels).save(path, **({"exif": exif} if path.suffix == ".jpg" else {}))
    return paths


def embedded(source, *options):
    if not Path("encoder").exists():
        write_encoder("encoder")
    run("embed", source, "--encoder", "encoder", "-o", "out.npz", *options)
    with np.load("out.npz") as file:
        return dict(file)


def test_images_in_every_form_of_table():
    paths = write_pictures()
    expected = embedded("pictures")["features"]
    files = [path.read_bytes() for path in paths]
    forms = {
        "struct": pa.array([(x, p.name) for x, p in zip(files, paths, strict=True)], FILE),
        "nameless": pa.array([{"bytes": x, "path": None} for x in files]),
        "binary": pa.array(files, pa.large_binary()),
        "paths": pa.array([(None, str(path)) for path in paths], FILE),
    }
    for name, column in forms.items():
        columns = {"hash": [bytes([i, 255]) for i in range(24)], "image": column}
        np.testing.assert_array_equal(
            embedded(write_hub(f"{name}.parquet", columns))["features"], expected
        )
    Path("pictures/metadata.jsonl").write_text(lines_of({"file_name": p.name} for p in paths))
    Path("t.jsonl").write_text(lines_of({"image": {"bytes": None, "path": str(p)}} for p in paths))
    for name in "pictures/metadata.jsonl", "t.jsonl":
        np.testing.assert_array_equal(embedded(name)["features"], expected)


def held(paths, names=None):
    names = names or [path.name for path in paths]
    return pa.array([(p.read_bytes(), name) for p, name in zip(paths, names, strict=True)], FILE)


def test_each_command_takes_held_images_as_it_takes_a_manifest():
    paths, encoder = write_pictures(), ("--encoder", write_encoder("encoder"))
    names, numbers = ["nv", "mel"], [0, 1, 1, -1] * 6
    details = {"patient": [f"p{i // 2}" for i in range(24)], "age": range(24), "weight": range(24)}
    columns = {"image": held(paths), "label": numbers} | details
    write_hub("t.parquet", columns, image={"_type": "Image"}, label=class_label(names))
    columns |= {"image": [path.name for path in paths], "label": [[*names, ""][k] for k in numbers]}
    pa.table(columns).to_pandas().to_csv("pictures/t.csv", index=False)
    results = []
    for k, source in enumerate(["pictures/t.csv", "t.parquet"]):
        run("fit", source, *encoder, "--alpha", 0.3, "-o", f"{k}.cset")
        answers = run("predict", f"{k}.cset", source, *encoder).stdout
        stored = embedded(source)
        results.append([answers, *(list(stored[name]) for name in ("ids", "labels", "group"))])
    assert results[0] == results[1]
    assert json.loads(run("inspect", "1.cset", "--json").stdout)["rows"] == 18
    refused("evaluate", "0.cset", "t.parquet", *encoder, saying=["18 are in the support set"])
    refused("split", "t.parquet", "-o", "parts", saying=["in one file", "Run `embed`"])
    run("split", "out.npz", "-o", "parts")


def test_names_of_held_images_are_ids_only_if_they_differ():
    paths = write_pictures(8)
    names = [f"eye{i % 4}_{i // 4}.png" for i in range(8)]
    assert list(embedded(write_hub("t.parquet", {"image": held(paths, names)}))["ids"]) == names
    write_hub("t.parquet", {"image": held(paths, names[:4] * 2), "label": ["a"] * 4 + ["b"] * 4})
    stored = embedded("t.parquet", "--group-by", r"(eye\d)")
    assert list(stored["ids"]) == list("01234567")
    assert list(stored["group"]) == [name[:4] for name in names]
    write_hub("t.parquet", {"file_name": names, "picture": held(paths, [None] * 8)})
    assert list(embedded("t.parquet")["ids"]) == names


def test_several_columns_of_images_are_a_question():
    paths = write_pictures(8)
    expected = embedded("pictures")["features"]
    write_hub("t.parquet", {"mask": held(paths[::-1]), "image": held(paths)})
    words = "embed", "t.parquet", "--encoder", "encoder", "-o", "x.npz"
    refused(*words, saying=["mask, image", "--path-column"])
    for column, features in ("image", expected), ("mask", expected[::-1]):
        stored = embedded("t.parquet", "--path-column", column)
        np.testing.assert_array_equal(stored["features"], features)
    write_hub("t.parquet", {"image": held(paths), "label": held(paths)})
    refused(*words, "--path-column", "image", saying=["`label` holds images"])


def test_each_bad_image_in_a_table_is_named():
    files = [path.read_bytes() for path in write_pictures(12)]
    write("a.dcm", np.zeros((8, 8), np.uint8))
    files[0], files[7], files[9] = b"not an image", None, Path("a.dcm").read_bytes()
    write_hub("t.parquet", {"image": pa.array([(x, None) for x in files], FILE)})
    words = ["3 of 12", "it is not a JPEG", "holds no image", "row 10", "it is DICOM"]
    result = run("embed", "t.parquet", "--encoder", write_encoder("e"), "-o", "x.npz", status=1)
    assert all(text in result.stderr for text in words), result.stderr
