"""`split`, through the command."""

import json
import shutil
from pathlib import Path

import dicom_files
import numpy as np
from command_line import refused, rows_of, run
from h5_files import write_h5
from PIL import Image
from samples import arrays, save, write_class_folders, write_encoder


def parts(folder="parts", names=("support", "test")):
    return [rows_of(Path(folder, f"{name}.csv").read_text()) for name in names]


def test_a_folder_becomes_manifests_that_fit_reads_from_anywhere():
    write_class_folders("labelled", 20)
    Path("labelled/nv").rename("labelled/-ve")
    assert "No group" in run("split", "labelled", "-o", "parts").stdout
    support, test = parts()
    files = sorted(str(x.relative_to("labelled")) for x in Path("labelled").glob("*/*"))
    assert sorted(row["id"].lstrip("'") for row in support + test) == files
    assert [row["label"] for row in support].count("mel") == 10
    assert "'-ve" in [row["label"] for row in support]
    Path("moved").mkdir()
    for folder in ("labelled", "parts"):
        shutil.move(folder, "moved")
    run("fit", "moved/parts/support.csv", "--encoder", write_encoder("e"), "-o", "m.cset")
    found = json.loads(run("evaluate", "m.cset", "moved/parts/test.csv", "--json").stdout)
    assert (found["rows"], list(found["by_class"])) == (30, ["-ve", "bcc", "mel"])


def test_it_is_seeded_and_replaces_nothing_else():
    split = ("split", write_class_folders("labelled"), "-o", "parts")
    run(*split)
    first = parts()
    run(*split)
    assert "holds something else" in run(*split, "--seed", 1, status=1).stderr
    assert parts() == first
    assert len(list(Path("parts").iterdir())) == 2
    run(*split[:3], "other", "--seed", 1)
    assert parts("other") != first


def test_copies_and_dicom_patients_stay_together():
    random = np.random.default_rng(0)
    for i in range(12):
        folder = Path("labelled", "ab"[i % 2])
        for _ in range(2):
            pixels = random.integers(0, 255, (32, 32), np.uint8)
            dicom_files.write(folder / f"{random.integers(10**8)}.dcm", pixels, PatientID=f"id{i}")
        pixels = random.integers(0, 255, (32, 32, 3), np.uint8)
        for k, copy in enumerate([pixels, pixels[:, ::-1]]):
            Image.fromarray(copy).save(folder / f"{'xy'[k]}{i}.png")
    run("split", "labelled", "--group-by", "none", "-o", "parts")
    for part in parts():
        names = [Path(row["id"]).stem for row in part if row["id"].endswith("png")]
        assert (
            {x[1:] for x in names if x[0] == "x"} == {x[1:] for x in names if x[0] == "y"} != set()
        )
        patients = [row["group"] for row in part if row["id"].endswith("dcm")]
        assert len(patients) == 2 * len(set(patients)) > 0


def test_features_become_arrays_with_their_copies_together():
    features = arrays(90)["features"]
    features[60:] = features[:30] * 2
    run("split", save("all.npz", 90, features=features), "--parts", "a=0.7,b=0.3", "-o", "parts")
    a, b = (np.load(f"parts/{name}.npz") for name in "ab")
    rows = a["ids"].astype(int)
    np.testing.assert_array_equal(a["features"], features[rows])
    assert sorted([*rows, *b["ids"].astype(int)]) == list(range(90))
    assert set(rows[rows < 30] + 60) == set(rows[rows >= 60])
    assert "prototypes" in b


def test_slides_feature_files_are_listed_and_not_copied():
    for i in range(8):
        Path("slides", "ab"[i % 2]).mkdir(parents=True, exist_ok=True)
        write_h5(f"slides/{'ab'[i % 2]}/{i}.h5", arrays(5, i)["features"])
    run("split", "slides", "-o", "parts")
    assert [len(part) for part in parts()] == [4, 4]
    run("fit", "parts/support.csv", "--per", "slide", "-o", "m.cset")


def test_a_sample_to_label_goes_on_to_fit():
    write_class_folders("unlabelled", 20)
    sample = ("split", "unlabelled", "--sample", 40, "-o", "parts")
    assert "Fill in the `label` column" in " ".join(run(*sample).stdout.split())
    [rows] = parts(names=["to-label"])
    assert [row["label"] for row in rows] == [""] * 40
    refused("split", "parts/to-label.csv", "-o", "parts", saying=["no labels yet"])
    lines = [f"{row['path']},{row['id'].split('/')[0]}\n" for row in rows]
    Path("parts/to-label.csv").write_text("path,label\n" + "".join(lines))
    run(*sample)
    assert Path("parts/to-label.csv").read_text() == "path,label\n" + "".join(lines)
    run("fit", "parts/to-label.csv", "--encoder", write_encoder("e"), "-o", "m.cset")

    save("bare.npz", 90, labels=None, group=np.arange(90) // 3)
    run("split", "bare.npz", "--sample", 60, "-o", "drawn")
    [rows] = parts("drawn", ["to-label"])
    assert (len(rows), len({int(row["id"]) // 3 for row in rows})) == (60, 20)
    lines = [f"{row['id']},{arrays()['classes'][int(row['id']) % 3]}\n" for row in rows]
    Path("drawn/to-label.csv").write_text("id,label\n" + "".join(lines))
    run("split", "drawn/to-label.npz", "--labels", "drawn/to-label.csv", "-o", "drawn")
    run("fit", "drawn/support.npz", "-o", "m.cset")


def test_what_cannot_be_split():
    split = ("split", save("all.npz"), "-o", "parts")
    for text, words in [
        ("a=0.5,b=0.6", "add up to 1.1"),
        ("a=0.5,A=0.5", "twice"),
        ("../a=0.5,b=0.5", "cannot be a file's"),
        ("0.5,0.5", "a name and a share"),
        ("a=1,b=0", "no share"),
    ]:
        refused(*split, "--parts", text, saying=["--parts", words], status=2)
    refused(
        "split", save("one.npz", group=["p"] * 60), "-o", "parts", saying=["one.npz", "leaves none"]
    )
    ids = [f"patient{i // 4}_{i % 4}.png" for i in range(60)]
    refused("split", save("named.npz", ids=ids), "-o", "parts", saying=["--group-by"])
    assert not Path("parts").exists()


def test_copied_files_and_unrelated_folders():
    for i in range(12):
        for name in (f"{i}", f"again{i}x"):
            write_h5(f"slides/{'ab'[i % 2]}/{name}.h5", arrays(5, i)["features"])
    run("split", "slides", "-o", "parts")
    for part in parts():
        assert len({row["id"].replace("again", "").replace("x", "") for row in part}) == 6

    groups = []
    for seed, name in enumerate("ab"):
        run(
            "split", write_class_folders(name, 4, seed), "--group-by", "none", "-o", name + "-parts"
        )
        groups += [row["group"] for part in parts(name + "-parts") for row in part]
    assert len(set(groups)) == 24


def test_a_part_that_would_turn_findings_into_classes_is_named():
    labels = ["a|b", *["a", "b", "c"] * 20][:60]
    findings = save("all.npz", labels=labels, classes=None, prototypes=None)
    assert "has exactly one" in run("split", findings, "-o", "parts").stderr


def test_slips_in_the_labels_are_named():
    def with_one(label):
        labels = [label, *["basophil", "monocyte"] * 30][:60]
        return "split", save("all.npz", labels=labels, classes=None, prototypes=None), "-o", "parts"

    refused(*with_one("Basophil"), saying=["Basophil", "--merge-labels"])
    assert "Did you mean basophil?" in run(*with_one("basophill")).stderr
