import pickle

import numpy as np
import pandas as pd
import pytest
from command_line import ROOT
from sklearn.base import clone

import coverset

FOLDER = ROOT / "tests/fixtures/format-1"
FORMAT_3 = ROOT / "tests/fixtures/format-3"


def test_an_estimator_opens_whole():
    fitted = pickle.loads((FOLDER / "classifier.pickle").read_bytes())
    expected = np.load(FOLDER / "expected-patients.npz")
    np.testing.assert_allclose(fitted.predict_p(expected["features"]), expected["pickled"], 1e-6)
    assert clone(fitted).get_params()["alpha"] == {None: 0.2, 1: 0.1}
    assert not fitted.get_params()["plain_sets"]


def test_an_expert_opens_whole():
    expert = pickle.loads((FOLDER / "expert.pickle").read_bytes())
    assert repr(pickle.loads(pickle.dumps(expert))) == "<coverset.Expert of north: 0, 1, 2>"


def opened(name):
    return pickle.loads((FORMAT_3 / f"{name}.pickle").read_bytes())


def test_an_estimator_keeps_the_names_of_its_columns():
    fitted = opened("classifier")
    new = pd.read_csv(FORMAT_3 / "new-named.csv").drop(columns=["id", "label", "group"])
    expected = np.load(FORMAT_3 / "expected-pickles.npz")["classifier"]
    for one in (fitted, pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_allclose(one.predict_p(new), expected, 1e-6)
    assert list(fitted.classes_) == [0, 1, 2]
    assert clone(fitted).get_params()["alpha"] == {None: 0.2, 1: 0.1}


@pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")
def test_a_dataset_opens_whole():
    opened("dataset").save("saved.npz")
    expected = np.load(FORMAT_3 / "expected-pickles.npz")
    for data in (opened("dataset"), coverset.read("saved.npz")):
        for name in ("features", "ids", "labels", "groups", "sources"):
            np.testing.assert_array_equal(getattr(data, name), expected[name])
        encoder = data.native.schema.encoder
        assert (encoder.name, encoder.weights) == ("flatten", "a" * 64)
        found = coverset.ConformalClassifier().fit(data).predict_p(data.features[::-1] + 0.1)
        np.testing.assert_allclose(found, expected["dataset"], 1e-6)


def test_a_prediction_opens_whole():
    prediction, expected = opened("prediction"), pd.read_csv(FORMAT_3 / "expected-patients.csv")
    np.testing.assert_allclose(prediction.p_values, expected.filter(like="pvalue_"), 1e-5)
    assert list(prediction.ids) == list(expected["id"])
    assert list(prediction.decisions) == list(expected["decision"])
    assert list(prediction.sets.sum(1)) == list(expected["size"])
    assert list(prediction.to_frame()["set"]) == list(expected["set"])
    assert "<html" in pickle.loads(pickle.dumps(prediction)).to_html()
