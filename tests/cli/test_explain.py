"""`--explain`, beside a slow search in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, rows_of, run
from samples import CLASSES, arrays, save, write_class_folders, write_encoder


def unit(features):
    return features / np.linalg.norm(features.astype(float), axis=1, keepdims=True)


@pytest.mark.parametrize(
    "options",
    [(), ("--procedure", "split"), ("--solver", "zero-shot"), ("--outcome", "cancer=bcc,mel")],
)
def test_it_gives_the_most_similar_rows_of_different_groups(options):
    rows = 1500 if "zero-shot" in options else 120
    groups = np.arange(rows) // 6 * 3 + np.arange(rows) % 3
    run("fit", save("support.npz", rows, group=groups), *options, "-o", "m.cset")
    run("predict", "m.cset", save("new.npz", 200, 1), "--explain", "support.npz", "-o", "out.json")
    cosines = unit(arrays(200, 1)["features"]) @ unit(arrays(rows)["features"]).T
    names = ["cancer", "cancer", "other"] if "--outcome" in options else CLASSES
    for row, own in zip(json.loads(Path("out.json").read_text())["rows"], cosines, strict=True):
        expected = []
        for label in row["set"]:
            nearest = {}
            for i in np.argsort(-own)[:400]:
                if names[i % 3] == label:
                    nearest.setdefault(groups[i], i)
            expected += [(label, i) for i in list(nearest.values())[:3]]
        assert [one["label"] for one in row["similar"]] == [label for label, _ in expected]
        found = own[[one["row"] for one in row["similar"]]]
        np.testing.assert_allclose(found, own[[i for _, i in expected]], atol=1e-6)
        np.testing.assert_allclose([one["similarity"] for one in row["similar"]], found, atol=6e-5)


def test_findings_get_rows_that_have_them():
    marks = (arrays(120)["features"][:, :3] > 1).astype(int)
    run("fit", save("support.npz", 120, labels=marks, prototypes=None), "-o", "m.cset")
    run(
        "predict",
        "m.cset",
        save("new.npz", 20, 1, labels=None),
        "--explain",
        "support.npz",
        "-o",
        "out.json",
    )
    similar = [
        x for row in json.loads(Path("out.json").read_text())["rows"] for x in row["similar"]
    ]
    assert {marks[one["row"], CLASSES.index(one["label"])] for one in similar} == {1}


@pytest.mark.parametrize("procedure", ["full", "split"])
def test_only_the_predictors_own_support_will_do(procedure):
    run("fit", save("support.npz"), "--procedure", procedure, "-o", "m.cset")
    explain = ("predict", "m.cset", save("new.npz", 5, 1), "--explain")
    refused(*explain, save("other.npz", seed=2), saying=["other.npz, row 0", "not fitted on"])
    refused(*explain, save("fewer.npz", 57), saying=["19 rows of bcc", "fitted on 20"])
    refused(*explain, save("swapped.npz", labels=(np.arange(60) + 1) % 3), saying=["its label"])
    np.savez(
        "shuffled.npz",
        **{key: x[::-1] for key, x in arrays().items() if key in ("features", "labels")},
        classes=CLASSES,
    )
    run(*explain, "shuffled.npz")


def test_probabilities_cannot_be_compared():
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    np.savez("p.npz", probabilities=chances, labels=np.arange(60) % 3)
    run("fit", "p.npz", "-o", "m.cset")
    refused("predict", "m.cset", "p.npz", "--explain", "p.npz", saying=["no features"])


def test_images_stand_beside_their_like_in_the_results_and_the_report():
    run("fit", write_class_folders("labelled"), "--encoder", write_encoder("e"), "-o", "m.cset")
    write_class_folders("new", 2, 1)
    Path("new/bcc/0.png").write_bytes(Path("labelled/bcc/4.png").read_bytes())
    Path("new/nv/1.png").write_bytes(b"damaged")
    explain = ("m.cset", "new", "--explain", "labelled", "--report", "r.html")
    rows = rows_of(run("predict", *explain, status=1).stdout)
    assert rows[0]["similar"].startswith("bcc:bcc/4.png|")
    assert rows[-1]["similar"] == ""
    shown = {name for row in rows for name in row["similar"].split("|") if name}
    assert Path("r.html").read_text().count("data:image/jpeg") == len(shown) + 5
    run("evaluate", *explain, status=1)
    assert "Each answer stands beside" in Path("r.html").read_text()
