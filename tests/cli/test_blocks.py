"""Features in blocks: from `:pooled`, several encoders, an .npz, and other models' files."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from command_line import refused, rows_of, run
from h5_files import write_h5
from numpy.testing import assert_allclose, assert_array_equal
from samples import (
    CLASSES,
    arrays,
    p_values,
    save,
    table,
    write_class_folders,
    write_encoder,
    write_model,
)


def inspected(predictor="m.cset"):
    return json.loads(run("inspect", predictor, "--json").stdout)


def embedded(images, *encoders, more=(), output="out.npz"):
    run("embed", images, *(f"--encoder={name}" for name in encoders), *more, "-o", output)
    return dict(np.load(output))


def noise(rows, seed, width=12):
    return 50 * np.random.default_rng(seed + 100).normal(size=(rows, width)).astype(np.float32)


def with_noise(name, rows=60, seed=0, **changes):
    features = np.hstack([arrays(rows, seed)["features"], noise(rows, seed)])
    return save(name, rows, seed, **{"features": features, "prototypes": None} | changes)


@pytest.fixture
def images():
    write_model("model")
    return write_class_folders("images"), write_class_folders("new", 4, 1)


@pytest.mark.parametrize("views", [1, 4])
def test_every_block_of_every_encoder_is_equally_long(images, views):
    more = ["--views", views]
    flat = write_encoder("flat", side=4)
    own, pooled, other = (
        embedded(images[1], x, more=more) for x in ("model", "model:pooled", flat)
    )
    assert "blocks" not in own
    assert list(pooled["blocks"]) == [24] * 5
    assert_allclose(np.linalg.norm(pooled["features"].reshape(-1, 5, 24), axis=2), 5**-0.5, 1e-5)
    assert_allclose(pooled["features"][:, :24] * 5**0.5, own["features"], atol=1e-6)
    both = embedded(images[1], "model:pooled", flat, more=more)
    assert list(both["blocks"]) == [24] * 5 + [48]
    expected = np.hstack([pooled["features"] * 5**0.5, other["features"]]) / 6**0.5
    assert_allclose(both["features"], expected, atol=1e-6)


def test_images_and_their_stored_features_give_the_same_weighed_predictor(images):
    support, new = images
    encoders = ["--encoder", "model:pooled", "--encoder", write_encoder("flat", side=4)]
    assert "6 weighed blocks" in run("fit", support, *encoders, "-o", "m.cset").stdout
    embedded(support, "model:pooled", "flat")
    run("fit", "out.npz", "-o", "stored.cset")
    assert inspected()["block_weights"] == inspected("stored.cset")["block_weights"]
    embedded(new, "model:pooled", "flat")
    assert_array_equal(p_values("m.cset", new), p_values("stored.cset", "out.npz"))
    text = " ".join(run("inspect", "m.cset").stdout.split())
    assert "model:pooled, spread of patches 24" in text
    assert "fitting again on the same rows, voids the guarantee" in text


def test_an_earlier_predictor_names_the_encoder_that_embed_now_needs(images):
    support, new = images
    for name in ("model", "model:inner"):
        run("fit", support, "--encoder", name, "-o", f"{name}.cset")
        assert inspected(f"{name}.cset")["block_weights"] == []
    embedded(new, "model:pooled")
    assert_array_equal(p_values("model.cset", "out.npz"), p_values("model.cset", new))
    remedy = f"coverset embed IMAGES --encoder {Path('model').resolve()}:inner"
    refused("predict", "model:inner.cset", "out.npz", saying=["out.npz", remedy])


def test_a_predictor_that_joined_its_encoders_takes_their_blocks(images):
    support, new = images
    stored = embedded(support, "model", write_encoder("flat", side=4))
    del stored["blocks"]
    np.savez("earlier.npz", **stored)
    run("fit", "earlier.npz", "-o", "m.cset")
    assert inspected()["blocks"] == []
    np.save("new.npy", embedded(new, "model", "flat")["features"])
    assert_array_equal(p_values("m.cset", new), p_values("m.cset", "new.npy"))
    assert_array_equal(p_values("m.cset", "out.npz"), p_values("m.cset", "new.npy"))


def test_a_block_of_noise_gets_little_weight_however_large_it_is():
    run("fit", with_noise("a.npz", blocks=[20, 12]), "-o", "m.cset")
    signal, other = inspected()["block_weights"]
    assert signal > 2 * abs(other)
    run("fit", with_noise("bare.npz"), "--blocks", "20,12", "-o", "same.cset")
    run("fit", "bare.npz", "-o", "joined.cset")
    new = with_noise("new.npz", 300, 1)
    assert_array_equal(p_values("m.cset", new), p_values("same.cset", new))
    sizes = [(p_values(name, new) > 0.1).sum(1).mean() for name in ("m.cset", "joined.cset")]
    assert sizes[0] < 0.6 * sizes[1]


def test_inspect_says_where_the_weights_are_equal_or_absent():
    def said(*options, **changes):
        run("fit", with_noise("a.npz", blocks=[20, 12], **changes), *options, "-o", "m.cset")
        return " ".join(run("inspect", "m.cset").stdout.split())

    assert "equal weights" not in said()
    assert "training half" in said("--procedure", "split")
    assert "In 3 calibration groups, the sets use equal weights" in said(group=np.arange(60) // 3)
    assert "joined with equal weights" in said("--solver", "landmark-ridge")
    assert inspected()["block_weights"] == [2.5, 2.5]
    assert "gives its blocks no weights" in said("--solver", "simpleshot")
    for command in ["fit", "--solver", "simpleshot"], ["expert", "train"]:
        refused(*command, "a.npz", "--blocks", "20,12", "-o", "x", saying=["--blocks"], status=2)


def test_blocks_work_with_findings_bags_grades_and_rows_that_only_train():
    labels = np.array(["a", "b", "a|b"])[np.arange(90) % 3]
    others = with_noise("others.npz", 30, 2, blocks=[20, 12])
    for options, changes in (
        ([], {"labels": labels, "classes": None}),
        (["--per", "group"], {"group": np.arange(90) % 45}),
        (["--ordered", ",".join(CLASSES)], {}),
        (["--outcome", "cancer=bcc,mel"], {}),
        (["--train-only", others], {}),
    ):
        run("fit", with_noise("a.npz", 90, blocks=[20, 12], **changes), *options, "-o", "m.cset")
        about = inspected()
        assert about["weighs_blocks"]
        assert about["block_weights"][0] > about["block_weights"][1]
        assert ("block_weights" in next(iter(about["by_class"].values()))) == ("labels" in changes)


@pytest.mark.parametrize(
    ("blocks", "saying"),
    [
        ([20, 13], "block 2 has width 13 where 12"),
        ([20, 2], "10 columns are left after block 2"),
        ([31, 1], "block 2 of its `blocks` has width 1"),
        ([33, -1], "block 2 has width -1"),
        ([19.5, 12.5], "block 1 has width 19.5"),
        ([[20, 12]], "must list the widths"),
    ],
)
def test_blocks_that_do_not_add_up_are_refused(blocks, saying):
    refused("fit", with_noise("a.npz", blocks=blocks), "-o", "m.cset", saying=["a.npz", saying])


def test_zero_blocks_and_other_blocks_are_refused():
    run("fit", with_noise("a.npz", blocks=[20, 12]), "-o", "m.cset")
    other = with_noise("other.npz", 9, 1, blocks=[12, 20])
    refused("predict", "m.cset", other, saying=["other.npz", "widths 12, 20", "coverset embed"])
    refused("fit", "a.npz", other, "-o", "n.cset", saying=["other.npz", "widths 12, 20"])
    features = np.load("a.npz")["features"]
    features[7, 20:] = 0
    with_noise("zero.npz", features=features, blocks=[20, 12])
    np.save("zero.npy", features)
    refused("fit", "zero.npz", "-o", "n.cset", saying=["zero.npz, row 7", "block 2"])
    only_trains = ["--train-only", with_noise("bare.npz", features=features + (features != 0))]
    refused("fit", "a.npz", *only_trains, "-o", "n.cset", saying=["bare.npz, row 7", "block 2"])
    refused("predict", "m.cset", "zero.npy", "-o", "x.csv", saying=["row 7", "block 2"])


def test_a_large_narrow_block_does_not_make_rows_pass_for_copies():
    for name, rows, seed in ("a.npz", 60, 0), ("test.npz", 300, 1):
        clinical = 1e4 * np.random.default_rng(seed).integers(1, 4, (rows, 3))
        features = np.hstack([arrays(rows, seed)["features"], clinical])
        with_noise(name, rows, seed, features=features, blocks=[20, 3])
    run("fit", "a.npz", "-o", "m.cset")
    assert inspected()["groups"] == 60
    assert json.loads(run("evaluate", "m.cset", "test.npz", "--json").stdout)["rows"] == 300
    refused("evaluate", "m.cset", "a.npz", saying=["60 are in the support"])


@pytest.mark.parametrize(("given", "blocks"), [("120", []), ("24,96", [24, 96])])
def test_an_encoders_features_can_be_divided_in_another_way(images, given, blocks):
    embedded(images[0], "model:pooled")
    run("fit", "out.npz", "--blocks", given, "--encoder", "model:pooled", "-o", "m.cset")
    assert inspected()["blocks"] == blocks
    assert len(p_values("m.cset", images[1])) == 12


def test_a_column_of_paraffin_blocks_is_not_taken_for_widths():
    run("fit", save("a.npz", blocks=[f"A{i}" for i in range(60)]), "-o", "m.cset")
    assert inspected()["blocks"] == []


def test_predictors_with_other_blocks_do_not_share_a_log():
    for blocks in ("20,12", "12,20"):
        run("fit", with_noise("a.npz"), "--blocks", blocks, "-o", f"{blocks}.cset")
    run("predict", "20,12.cset", with_noise("new.npz", 9, 1), "--log", "log")
    refused("predict", "12,20.cset", "new.npz", "--log", "log", saying=["another predictor"])


def second_model(name, rows, seed):
    """Of the rows of `table`, in another order."""
    ids = table(rows, seed)["id"]
    frame = pd.DataFrame(noise(rows, seed)).add_prefix("e").assign(id=ids)
    frame.sample(frac=1, random_state=0).to_csv(name, index=False)
    return name


def test_another_models_features_are_matched_by_id():
    table().drop(columns="group").to_csv("a.csv", index=False)
    table(30, 1).drop(columns="group").to_csv("new.csv", index=False)
    added = ["--add-features", second_model("b.csv", 60, 0)]
    assert "and 12 more from b.csv" in run("fit", "a.csv", *added, "-o", "m.cset").stdout
    run("fit", with_noise("both.npz", blocks=[20, 12]), "-o", "both.cset")
    assert_allclose(
        inspected()["block_weights"], inspected("both.cset")["block_weights"], atol=1e-3
    )
    found = p_values("m.cset", "new.csv", "--add-features", second_model("new-b.csv", 30, 1))
    assert_allclose(found, p_values("both.cset", with_noise("new.npz", 30, 1)))
    refused("predict", "m.cset", "new.csv", saying=["new.csv", "--add-features"])
    run("split", "a.csv", *added, "-o", "parts")
    assert list(np.load("parts/support.npz")["blocks"]) == [20, 12]


def test_an_added_tables_label_is_no_feature_and_explain_takes_the_table_too():
    grades = table()["label"].map(CLASSES.index)
    table().drop(columns="label").assign(grade=grades).to_csv("a.csv", index=False)
    named = pd.DataFrame(noise(60, 0), columns=[f"shape_{x}" for x in "abcdefghijkl"])
    named.assign(id=table()["id"], grade=grades).to_csv("b.csv", index=False)
    result = run("fit", "a.csv", "--label-column=grade", "--add-features=b.csv", "-o", "m.cset")
    assert inspected()["blocks"] == [20, 12]
    assert "b.csv: these 12 numeric columns are taken as features" in result.stderr

    table().to_csv("a.csv", index=False)
    added = ["--add-features", second_model("b.csv", 60, 0)]
    run("fit", "a.csv", *added, "-o", "m.cset")
    first = rows_of(run("predict", "m.cset", "a.csv", *added, "--explain", "a.csv").stdout)[0]
    assert "bcc:00000" in first["similar"]


def test_features_that_cannot_be_matched_are_refused(images):
    table().to_csv("a.csv", index=False)
    fit = ["fit", "a.csv", "-o", "m.cset", "--add-features"]
    second = pd.read_csv(second_model("b.csv", 60, 0), dtype={"id": str})
    second[second["id"] != "00007"].to_csv("short.csv", index=False)
    refused(*fit, "short.csv", saying=["a.csv, row 9", 'short.csv has no features for "00007"'])
    pd.concat([second, second[:1]]).to_csv("twice.csv", index=False)
    refused(*fit, "twice.csv", saying=["twice.csv", "several rows"])
    np.save("bare.npy", noise(60, 0))
    refused(*fit, "bare.npy", saying=["bare.npy", "no ids"])
    refused(*fit, images[0], saying=["repeat --encoder"])
    table(seed=1).to_csv("site.csv", index=False)
    refused(*fit, "b.csv", "--train-only", "site.csv", saying=["site.csv, row 2", "or another"])
    refused(*fit, "a.csv", saying=["given twice"], status=2)
    refused("fit", images[0], *fit[2:], "b.csv", saying=["--add-features", "stored features"])


def write_slides(folder, count, seed, model, tiles):
    """Each model cuts a slide into its own tiles. Only the first one tells the classes apart."""
    centres, means = arrays(count, seed)["features"], []
    for i, centre in enumerate(centres):
        rows = noise(tiles, seed + i, 20) / 100 + centre * (model == "first")
        inner = CLASSES[i % 3] if model == "first" else ""
        write_h5(Path(folder, inner, f"s{i}.h5"), rows, model)
        means.append((rows / np.linalg.norm(rows, axis=1, keepdims=True)).mean(0))
    return np.array(means)


def test_two_models_slides_are_matched_whatever_their_tiles():
    support = [write_slides(*x) for x in [("a", 45, 0, "first", 5), ("b", 45, 50, "second", 8)]]
    new = [write_slides(*x) for x in [("c", 9, 1, "first", 5), ("d", 9, 500, "second", 8)]]
    fitted = run("fit", "a", "--add-features", "b", "--per", "slide", "-o", "m.cset")
    assert "with 20 features, and 20 more from b" in fitted.stdout
    assert "first + second" in run("inspect", "m.cset").stdout
    save("both.npz", 45, features=np.hstack(support), blocks=[20, 20], prototypes=None)
    run("fit", "both.npz", "-o", "both.cset")
    np.save("new.npy", np.hstack(new))
    run("predict", "m.cset", "c", "--add-features", "d", "-o", "found.npz")
    found = np.load("found.npz")
    order = [int(name.split("/s")[1]) for name in found["ids"]]
    assert_allclose(found["p_values"], p_values("both.cset", "new.npy")[order])
    refused("predict", "m.cset", "d", "--add-features", "c", saying=["second + first, pooled"])
    refused("fit", "b", "--add-features", "a", "-o", "n.cset", saying=["no features", "--per"])
    refused("split", "a", "--add-features", "b", "-o", "parts", saying=["first input alone"])

    by_slide = pd.DataFrame(support[1]).add_prefix("f").assign(slide=[f"s{i}" for i in range(45)])
    by_slide.to_csv("b.csv", index=False)
    run("fit", "a", "--add-features", "b.csv", "--per", "slide", "-o", "n.cset")
    assert_allclose(inspected("n.cset")["block_weights"], inspected()["block_weights"], atol=1e-3)


def test_an_added_models_tiles_must_be_cut_as_they_were():
    def cut(folder, side):
        for path in Path(folder).rglob("*.h5"):
            with h5py.File(path, "a") as file:
                file["coords"].attrs.update(patch_size_level0=side, patch_size=224)
                file["coords"].attrs.update(target_magnification=20 * 448 // side)

    for folder, model in ("a", "first"), ("b", "second"):
        write_slides(folder, 45, 0, model, 5)
        cut(folder, 448)
    added = ["--add-features", "b"]
    run("fit", "a", *added, "--per", "slide", "-o", "m.cset")
    run("fit", "a", *added, "-o", "tiles.cset")
    cut("b", 896)
    refused("predict", "m.cset", "a", *added, saying=["224 pixels at 1 micrometres"])
    refused("fit", "a", *added, "-o", "n.cset", saying=["side is 448 pixels", "896", "--per"])


def test_the_papers_protocols_gain_a_row_for_blocks():
    def methods(protocol, *options, **changes):
        save("a.npz", 240, source=np.arange(240) // 120, **changes)
        run("compare", "a.npz", "--protocol", protocol, "--seeds", 1, *options, "-o", "runs.csv")
        return {row["method"] for row in rows_of(Path("runs.csv").read_text())}

    for protocol in (["fca", "--shots", 4], ["ce-vits"]):
        assert methods(*protocol, blocks=[12, 8]) - methods(*protocol) == {"ridge"}
