"""embed, evaluate, compare and experts give what their commands give."""

import html
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run
from samples import arrays, save, table, write_class_folders, write_encoder
from sklearn.base import clone

import coverset


def test_embed_and_read():
    write_class_folders("images")
    run("embed", "images", "--encoder", write_encoder("encoder"), "-o", "command.npz")
    data = coverset.embed("images", "encoder", output="python.npz")
    assert Path("python.npz").read_bytes() == Path("command.npz").read_bytes()
    listed = coverset.embed(sorted(Path("images").glob("*/*")), "encoder")
    np.testing.assert_array_equal(listed.features, data.features)
    assert data[10:12].to_frame()[["id", "label"]].to_numpy().tolist() == [
        ["mel/0.png", "mel"],
        ["mel/1.png", "mel"],
    ]

    classifier = coverset.ConformalClassifier().fit(data)
    classifier.save("python.cset")
    run("predict", "python.cset", "images")
    with pytest.raises(ValueError, match="another encoder"):
        classifier.predict_set(coverset.embed("images", write_encoder("other", "b" * 64)))
    with pytest.raises(ValueError, match=r"absent\.png"):
        coverset.embed(["absent.png"], "encoder")
    with pytest.raises(TypeError, match="colour"):
        coverset.embed("images", "encoder", colour=1)

    table().rename(columns={"group": "who"}).assign(age=1).to_csv("t.csv", index=False)
    with pytest.warns(coverset.CoversetWarning, match="not taken as features: age"):
        assert coverset.read("t.csv", group_column="who").groups[3] == "p1"


def test_views_and_several_encoders_are_the_commands_and_reach_dask():
    write_class_folders("images")
    both = [write_encoder("a"), write_encoder("b", "b" * 64, side=5)]
    run("embed", "images", "--encoder", "a", "--encoder", "b", "--views", 4, "-o", "command.npz")
    data = coverset.embed("images", both, views=4, output="python.npz")
    assert Path("python.npz").read_bytes() == Path("command.npz").read_bytes()
    classifier = coverset.ConformalClassifier().fit(coverset.dask.embed("images", both, views=4))
    frame = coverset.dask.predict(classifier, "images")
    np.testing.assert_array_equal(frame.filter(like="pvalue"), classifier.predict_p(data))
    with pytest.raises(ValueError, match="views=1"):
        classifier.predict_set(coverset.embed("images", both))
    with pytest.raises(ValueError, match="views is 3"):
        coverset.embed("images", both, views=3)


def test_grades_order_the_classes_and_survive_saving():
    stored = arrays()
    classifier = coverset.ConformalClassifier(ordered=[2, 0, 1])
    classifier.fit(stored["features"], stored["labels"]).save("m.cset")
    assert classifier.classes_.tolist() == [2, 0, 1]
    new = arrays(seed=1)
    assert (classifier.predict(new["features"]) == new["labels"]).mean() > 0.8
    loaded = coverset.load("m.cset")
    assert (loaded.ordered, loaded.conformity_score) == (["2", "0", "1"], "ordinal")
    sets = loaded.predict_set(new["features"], alpha=0.05)
    assert sets[:, 1][sets[:, 0] & sets[:, 2]].all()


def test_evaluate():
    run("fit", save("support.npz", 90), "-o", "model.cset")
    test = save("test.npz", 300, 1, group=np.arange(300) // 3, source=["a", "b"] * 150)
    expected = json.loads(run("evaluate", "model.cset", test, "--json", "--alpha", 0.2).stdout)
    result = coverset.evaluate(coverset.load("model.cset"), test, alpha=0.2)
    for name in ("coverage", "size", "ccv", "balanced_accuracy"):
        assert getattr(result, name) == expected[name]
    for by in ("class", "source", "size"):
        coverages = {str(key): x for key, x in result.to_frame(by)["coverage"].items()}
        assert coverages == {key: x["coverage"] for key, x in expected[f"by_{by}"].items()}
    assert html.unescape(re.search('srcdoc="([^"]*)"', result._repr_html_())[1]) == result.to_html()
    result.save_report("report.html")
    assert f"{result.coverage:.1%}" in Path("report.html").read_text()
    with pytest.warns(coverset.GuaranteeWarning, match="too far below the guarantee"):
        assert coverset.evaluate(coverset.load("model.cset"), test, ["mel"] * 300).falls_short


def test_compare():
    rows = save("rows.npz", 300)
    run("compare", rows, "--methods", "ridge,fca", "--shots", 10, "--seeds", 3, "-o", "runs.csv")
    result = coverset.compare(rows, methods=["ridge", "fca"], shots=10, seeds=3)
    expected = pd.read_csv("runs.csv")
    columns = ["method", "seed", "coverage", "size"]
    pd.testing.assert_frame_equal(result.to_frame(runs=True)[columns], expected[columns], atol=1e-4)
    assert result.to_frame()["size"][0] == pytest.approx(expected["size"][::2].mean(), abs=1e-4)
    assert "Size against coverage" in result.to_html()


def test_experts():
    data = coverset.read(save("north.npz", 300))
    run("expert", "train", "north.npz", "--held-out", "held.npz", "-o", "north.expert")
    north = coverset.train_expert(data, source="north", held_share=0.3)
    pickle.loads(pickle.dumps(north)).save("python.expert")
    assert Path("python.expert").read_bytes() == Path("north.expert").read_bytes()

    rows = arrays(200, 1)
    south = coverset.train_expert(rows["features"], rows["classes"][rows["labels"]], source="south")
    ensemble = coverset.ConformalClassifier(experts=["north.expert", south]).fit(
        data[north.held_out]
    )
    assert "ensemble of 2 experts" in repr(ensemble.summary_)
    with pytest.warns(coverset.CoversetWarning, match="210 rows were left out"):
        clone(ensemble.set_params(experts=[north])).fit(data)


@pytest.mark.parametrize(
    ("call", "nearest"),
    [
        (lambda: coverset.read("a.csv", lable_column="dx"), "label_column"),
        (lambda: coverset.compare("a.csv", shot=4), "shots"),
        (lambda: coverset.compare("a.csv", protcol="fca"), "protocol"),
        (lambda: coverset.train_expert("a.csv", source="a", epoch=2), "epochs"),
        (lambda: coverset.ConformalClassifier().fit("a.csv", gruops=[1]), "groups"),
    ],
)
def test_a_misspelt_keyword_gets_the_nearest_right_one(call, nearest):
    with pytest.raises(TypeError, match=rf"unexpected keyword .* Did you mean {nearest}\?"):
        call()
