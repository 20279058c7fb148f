"""A cluster of two processes gives the command's answers, even if one dies."""

import os
import signal
from pathlib import Path

import dask.array
import distributed
import h5py
import numpy as np
import pandas as pd
import pytest
from command_line import run
from PIL import Image
from samples import arrays, p_values, save, write_class_folders, write_encoder

import coverset

ROWS = arrays(3000, 1)["features"]


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def p_columns(frame):
    return frame.filter(like="pvalue_").to_numpy()


@pytest.fixture
def fitted():
    run("fit", save("support.npz", 300), "-o", "model.cset")
    return coverset.load("model.cset")


def test_arrays(client, fitted):
    expected = p_values("model.cset", save("new.npz", 3000, 1))
    np.testing.assert_array_equal(p_columns(coverset.dask.predict(fitted, ROWS)), expected)
    chunked = dask.array.from_array(ROWS, (250, 7))
    frame = coverset.dask.predict(fitted, chunked, "out").compute()
    np.testing.assert_array_equal(p_columns(frame), expected)
    assert list(frame["id"]) == [str(row) for row in range(3000)]
    assert len(os.listdir("out")) == 12
    with pytest.raises(FileExistsError):
        coverset.dask.predict(fitted, chunked, "out")
    with pytest.warns(coverset.GuaranteeWarning, match="3000 of 3000"):
        coverset.dask.predict(fitted, -chunked)
    with pytest.raises(ValueError, match="rows from 250 on"):
        coverset.dask.predict(
            fitted, dask.array.concatenate([chunked[:250], 0 * chunked[:9]]), "bad"
        )
    assert not list(Path().glob("bad*"))


def test_each_worker_gets_the_predictor_once(client, fitted):
    log = Path("loads").resolve()

    class Counted(coverset.ConformalClassifier):
        def __setstate__(self, state):
            with log.open("a") as file:
                file.write(f"{os.getpid()}\n")
            super().__setstate__(state)

    fitted.__class__ = Counted
    coverset.dask.predict(fitted, dask.array.from_array(ROWS, (50, 20)))
    loads = log.read_text().split()
    assert [loads.count(str(pid)) for pid in client.run(os.getpid).values()] == [1, 1]


def test_a_worker_that_is_killed_in_mid_run(client, fitted):
    marker = str(Path("killed").resolve())

    def kill_once(block, block_id=None):
        if block_id and block_id[0] == 30 and not os.path.exists(marker):
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    rows = dask.array.from_array(ROWS, (50, 20)).map_blocks(kill_once, dtype="f4")
    coverset.dask.predict(fitted, rows, "out")
    assert os.path.exists(marker)
    np.testing.assert_array_equal(
        p_columns(pd.read_parquet("out")), p_values("model.cset", save("new.npz", 3000, 1))
    )
    client.wait_for_workers(2)


def test_images(client):
    write_class_folders("images", 25)
    run("embed", "images", "--encoder", write_encoder("encoder"), "-o", "images.npz")
    run("fit", "images.npz", "-o", "model.cset")
    coverset.dask.embed("images", "encoder", "features")
    for data in (coverset.read("features"), coverset.dask.embed("images", "encoder")):
        coverset.ConformalClassifier().fit(data).save("again.cset")
        assert Path("again.cset").read_bytes() == Path("model.cset").read_bytes()

    Path("twice.csv").write_text("path\n" + "images/nv/0.png\n" * 2)
    with pytest.raises(ValueError, match="same id"):
        coverset.dask.embed("twice.csv", "encoder")

    write_class_folders("new", 15, 1)
    expected = p_values("model.cset", "new")
    Path("new/nv/zz.png").write_text("not an image")
    with pytest.warns(coverset.CoversetWarning, match=r"zz\.png"):
        frame = coverset.dask.predict(coverset.load("model.cset"), "new")
    np.testing.assert_array_equal(p_columns(frame)[:-1], expected)
    assert list(frame[["id", "flags"]].iloc[-1]) == ["nv/zz.png", "unreadable"]


@pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")
def test_slides_and_h5_files(client, fitted):
    Path("h5").mkdir()
    for k in range(3):
        with h5py.File(f"h5/{k}.h5", "w") as file:
            file["features"] = ROWS[k * 9 : k * 10 + 9]
            file["coords"] = np.arange(2 * (k + 9)).reshape(-1, 2)
    frame = coverset.dask.predict(fitted, sorted(Path("h5").iterdir()))
    np.testing.assert_array_equal(p_columns(frame), p_values("model.cset", "h5"))

    run("fit", write_class_folders("images"), "--encoder", write_encoder("encoder"), "-o", "m.cset")
    Path("slides").mkdir()
    for k in range(3):
        pixels = np.random.default_rng(k).integers(0, 200, (32, 48, 3), np.uint8)
        Image.fromarray(pixels * (k != 1)).save(f"slides/{k}.png")
    tiling = {"slides": "always", "slide_mpp": 1, "mpp": 1, "tile": 16}
    frame = coverset.dask.predict(coverset.load("m.cset"), "slides", "out", **tiling).compute()
    options = [f"--{key.replace('_', '-')}={value}" for key, value in tiling.items()]
    np.testing.assert_array_equal(p_columns(frame), p_values("m.cset", "slides", *options))
    assert list(frame[["slide", "x", "y"]].iloc[-1]) == ["2", 32, 16]
    assert list(coverset.dask.embed("slides", "encoder", **tiling).groups) == ["0"] * 6 + ["2"] * 6
