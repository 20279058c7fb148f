"""Blocks, through the Python interface."""

import pickle

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import arrays, table, write_class_folders, write_model
from sklearn.base import clone

import coverset
import coverset.dask
from coverset import ConformalClassifier

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")


def test_blocks_are_a_parameter_that_clones_pickles_and_loads():
    support, new = arrays(), arrays(30, 1)["features"]
    X, y = support["features"], support["labels"]
    model = clone(ConformalClassifier(blocks=np.array([14, 6]))).fit(X, y)
    assert len(model.summary_.block_weights) == 2
    assert (model.predict_p(new) != ConformalClassifier().fit(X, y).predict_p(new)).any()
    model.save("m.cset")
    for copy in pickle.loads(pickle.dumps(model)), clone(coverset.load("m.cset")).fit(X, y):
        assert_array_equal(copy.predict_p(new), model.predict_p(new))
    with pytest.raises(coverset.InputError, match="block 2 has width 7"):
        ConformalClassifier(blocks=[14, 7]).fit(X, y)


def test_an_encoders_blocks_survive_dask_pickles_and_files():
    encoder, images = f"{write_model('model')}:pooled", write_class_folders("images")
    data = coverset.embed(images, encoder)
    data.save("a.npz")
    with dask.config.set(scheduler="synchronous"):
        apart = coverset.dask.embed(images, encoder)
    expected = ConformalClassifier(blocks=data.blocks).fit(data.features, data.labels)
    for same in data, apart, pickle.loads(pickle.dumps(data)), coverset.read("a.npz"):
        assert same.blocks == [24] * 5
        assert_allclose(
            ConformalClassifier().fit(same).summary_.block_weights,
            expected.summary_.block_weights,
            atol=1e-4,
        )


def test_a_frame_takes_another_models_features_by_id():
    first = table().drop(columns="group")
    values = np.random.default_rng(0).normal(size=(60, 9)).astype(np.float32)
    pd.DataFrame(values).add_prefix("e").assign(id=first["id"])[::-1].to_csv("b.csv", index=False)
    data = coverset.read(first, add_features="b.csv")
    assert data.blocks == [20, 9]
    second = data.features[:, 20:] * 2**0.5
    assert_allclose(second, values / np.linalg.norm(values, axis=1, keepdims=True), atol=1e-6)
    model = ConformalClassifier().fit(first, add_features="b.csv")
    found = model.predict_all(first, add_features=["b.csv"]).p_values
    assert_array_equal(found, ConformalClassifier().fit(data).predict_p(data))
