"""DataFrames, images in memory, pickles and forked workers."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run
from numpy.testing import assert_array_equal
from PIL import Image
from samples import CLASSES, arrays, p_values, save, table, write_class_folders, write_encoder

import coverset

pytestmark = pytest.mark.filterwarnings("ignore:.*feature names")
SUPPORT, NEW = table(90), table(30, 1)
NUMBERED = [f"f{k}" for k in range(20)]
NAMED = dict(zip(NUMBERED, "abcdefghijklmnopqrst", strict=True))


def shuffled(frame):
    return frame.sample(frac=1, axis=1, random_state=0)


def from_file(frame):
    frame.to_csv("support.csv", index=False)
    run("fit", "support.csv", "-o", "m.cset")
    return coverset.load("m.cset")


def from_frame(frame, **parameters):
    values = frame.drop(columns=["id", "label", "group"], errors="ignore")
    return coverset.ConformalClassifier(**parameters).fit(values, frame["label"])


@pytest.mark.parametrize("fit", [from_file, from_frame])
@pytest.mark.parametrize("names", [{}, NAMED, {name: k for k, name in enumerate(NUMBERED)}])
def test_features_are_matched_by_name(fit, names):
    classifier = fit(SUPPORT.rename(columns=names))
    new = NEW.rename(columns=names)
    expected = classifier.predict_p(NEW[NUMBERED].to_numpy())
    assert_array_equal(classifier.predict_p(shuffled(new)), expected)
    result = coverset.evaluate(classifier, shuffled(new), NEW["label"], independent_groups=True)
    assert result.coverage > 0.8
    frame = coverset.dask.predict(classifier, shuffled(new))
    assert_array_equal(frame.filter(like="pvalue"), expected)
    for column in ("f0", "f7", "f19"):
        name = names.get(column, column)
        with pytest.raises(coverset.InputError, match=f"no column `{name}`"):
            classifier.predict_set(new.drop(columns=name))
        with pytest.raises(coverset.InputError, match=f"two columns are named `{name}`"):
            classifier.predict_set(pd.concat([new, new[[name]]], axis=1))


def test_columns_that_cannot_be_matched_are_not_taken_in_silence():
    classifier = coverset.ConformalClassifier().fit(SUPPORT[NUMBERED].to_numpy(), SUPPORT["label"])
    with pytest.warns(coverset.CoversetWarning, match="taken in order"):
        classifier.predict_set(NEW[NUMBERED].rename(columns=NAMED))
    with pytest.raises(coverset.InputError, match="two columns are named `f3`"):
        coverset.ConformalClassifier().fit(SUPPORT[[*NUMBERED, "f3"]], SUPPORT["label"])


def shares(frame, prefix):
    odds = np.exp(frame[NUMBERED].to_numpy() @ arrays()["prototypes"].T / 4)
    columns = pd.DataFrame(odds / odds.sum(1, keepdims=True), columns=CLASSES).add_prefix(prefix)
    return columns.assign(label=frame["label"])


@pytest.mark.parametrize("prefix", ["", "prob_"])
@pytest.mark.parametrize("ordered", [None, ["mel", "nv", "bcc"]])
def test_probabilities_are_matched_by_name(prefix, ordered):
    support, new = shares(SUPPORT, prefix), shares(NEW, prefix)
    options = {"content": "probabilities", "ordered": ordered, "randomised": False}
    options["conformity_score"] = "aps"
    bare = coverset.ConformalClassifier(**options).fit(support.iloc[:, :3].values, support["label"])
    expected = bare.predict_all(new.iloc[:, :3].values).to_frame()
    for classifier in (bare, from_frame(support.iloc[:, [2, 0, 1, 3]], **options)):
        found = classifier.predict_all(new.iloc[:, [3, 1, 2, 0]]).to_frame()
        pd.testing.assert_frame_equal(found[expected.columns], expected)
        with pytest.raises(coverset.InputError, match="no column for the class `mel`"):
            classifier.predict_set(new.drop(columns=f"{prefix}mel"))


@pytest.fixture
def from_images():
    encoder = write_encoder("encoder")
    run("fit", write_class_folders("images"), "--encoder", encoder, "-o", "m.cset")
    return coverset.load("m.cset")


AS_IMAGES = {
    "paths": lambda paths: paths,
    "a column of paths": lambda paths: pd.Series(map(str, paths), index=np.arange(len(paths)) + 5),
    "a generator": iter,
    "PIL": lambda paths: [Image.open(path) for path in paths],
    "arrays": lambda paths: [np.asarray(Image.open(path)) for path in paths],
    "one array": lambda paths: np.stack([Image.open(path) for path in paths]),
}


@pytest.mark.parametrize("form", AS_IMAGES)
def test_images_in_lists_and_in_memory_are_as_in_a_folder(from_images, form):
    def listed(folder):
        paths = sorted(Path(folder).glob("*/*"))
        return AS_IMAGES[form](paths), [path.parent.name for path in paths]

    expected = p_values("m.cset", write_class_folders("new", 4, 1))
    classifier = coverset.ConformalClassifier(encoder="encoder").fit(*listed("images"))
    for one in (from_images, classifier):
        assert_array_equal(one.predict_p(listed("new")[0]), expected)
    frame = coverset.dask.predict(classifier, listed("new")[0])
    assert_array_equal(frame.filter(like="pvalue"), expected)
    result = coverset.evaluate(classifier, *listed("new"))
    assert result.size == coverset.evaluate(classifier, "new").size
    stored = coverset.embed(listed("new")[0], "encoder", output="features.npz")
    assert_array_equal(stored.features, coverset.embed("new", "encoder").features)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "LA", "1", "I;16", "turned"])
def test_a_pil_image_is_read_as_its_file_is(mode):
    random = np.random.default_rng(0)
    image = Image.fromarray(random.integers(0, 255, (14, 20, 3), np.uint8))
    exif = Image.Exif()
    if mode == "I;16":
        image = Image.fromarray(random.integers(0, 3000, (14, 20), np.uint16))
    elif mode == "turned":
        exif[0x0112] = 6
    else:
        image = image.convert(mode)
    image.save("image.png", exif=exif)
    expected = coverset.embed("image.png", write_encoder("encoder"))
    found = coverset.embed(Image.open("image.png"), "encoder")
    assert_array_equal(found.features, expected.features)
    assert found.native.schema.provenance_json == expected.native.schema.provenance_json


def test_bad_images_and_columns(from_images):
    for pixels in (np.zeros((2, 9, 9, 3), np.float32), np.zeros((2, 3, 9, 9), np.uint8)):
        with pytest.raises(coverset.InputError, match="image 0 is"):
            from_images.predict_set(pixels)
    with pytest.raises(coverset.InputError, match="it has 30 rows, and 3 labels"):
        coverset.evaluate(from_images, "images", CLASSES)
    Path("images/nv/0.png").write_text("")
    with pytest.raises(coverset.InputError, match=r"0\.png"):
        from_images.predict("images")


def test_messages_name_pythons_own_options():
    frame = SUPPORT.drop(columns="group").assign(id=[f"slide{k // 9}_{k}.png" for k in range(90)])
    frame.to_csv("t.csv", index=False)
    with pytest.raises(coverset.InputError, match='group_by="none"') as raised:
        coverset.ConformalClassifier().fit("t.csv")
    offered = str(raised.value).split("patient or slide, ")[1].splitlines()[0].split(": ", 1)[1]
    assert eval(f"coverset.ConformalClassifier().fit('t.csv', {offered})").summary_.groups == 10


def test_results_data_sets_and_errors_pickle(from_images):
    def again(value):
        return pickle.loads(pickle.dumps(value))

    tiling = {"slides": "always", "slide_mpp": 1, "mpp": 1, "tile": 7, "tissue": 0}
    tiles = coverset.embed("images", "encoder", **tiling)
    for data in (
        tiles,
        coverset.embed("images", "encoder", augment=12),
        coverset.read(save("a.npz")),
    ):
        data.save("first.npz")
        again(data).save("second.npz")
        assert Path("first.npz").read_bytes() == Path("second.npz").read_bytes()

    prediction = from_images.predict_all(write_class_folders("new", 4, 1))
    assert_array_equal(again(prediction).sets, prediction.sets)
    assert again(prediction).shift.z == prediction.shift.z
    assert b"Deployment" not in pickle.dumps(prediction)
    comparison = coverset.compare(save("b.npz", 90), methods="ridge", shots=10, seeds=2)
    for result in (prediction, coverset.evaluate(from_images, "new"), comparison):
        pd.testing.assert_frame_equal(again(again(result)).to_frame(), result.to_frame())
        assert again(result).to_html() == result.to_html()

    for kind in (coverset.Error, coverset.InputError, coverset.OptionError):
        error = again(kind("the cause"))
        assert (type(error), str(error)) == (kind, "the cause")


def test_a_forked_worker_works_or_raises_at_once(from_images):
    script = """
import multiprocessing, coverset
classifier = coverset.load("m.cset")
fork = multiprocessing.get_context("fork")
def shape(rows):
    return classifier.predict_set(rows).shape
def in_worker(rows):
    with fork.Pool(1) as pool:
        try:
            print(pool.apply_async(shape, [rows]).get(60))
        except coverset.Error as error:
            print(error)
in_worker("images")
data = coverset.embed("images", "encoder")
for _ in range(10):
    classifier.predict_set(data.features.repeat(40, 0))
    in_worker(data.features.repeat(40, 0))
in_worker("images")
shape("rare.bmp")
in_worker("rare.bmp")
"""
    Image.open("images/nv/0.png").save("rare.bmp")
    before, *features, after, rare = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", script], text=True
    ).splitlines()
    assert (before, features, after) == ("(30, 3)", ["(1200, 3)"] * 10, "(30, 3)")
    assert "Start workers with spawn" in rare
