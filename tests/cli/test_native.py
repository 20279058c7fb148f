"""Models that coverset runs itself: downloading, precision and inner layers."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import BIN, refused, rows_of, run
from hub import serving
from numpy.testing import assert_allclose, assert_array_equal
from samples import p_values, write_class_folders, write_encoder, write_model

DEFAULT = "google/siglip-base-patch16-224"


@pytest.fixture(autouse=True)
def _images_and_a_model():
    write_class_folders("images")
    write_class_folders("new", 4, 1)
    write_model("model")


@pytest.fixture
def hub(monkeypatch):
    with serving("hub", monkeypatch) as server:
        yield server


def embedded(*options, images="new", output="out.npz"):
    run("embed", images, *options, "-o", output)
    return np.load(output)["features"]


def encoder_of(predictor):
    return json.loads(run("inspect", predictor, "--json").stdout)["encoder"]


def test_the_default_is_downloaded_once_and_needs_no_exporter(hub, monkeypatch):
    (write_model(f"hub/{DEFAULT}") / "pytorch_model.bin").write_text("not wanted")
    Path("bin").mkdir()
    for name in ("coverset", "coverset-download"):
        shutil.copy(BIN / name, "bin")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    program = Path("bin/coverset").resolve()
    run("fit", "images", "-o", "m.cset", program=program)
    assert sorted(hub.sent) == ["config.json", "model.safetensors", "preprocessor_config.json"]
    assert encoder_of("m.cset")["location"] == f"{DEFAULT}:pooled"
    Path("bin/coverset-download").unlink()
    assert len(rows_of(run("predict", "m.cset", "new", program=program).stdout)) == 12
    shutil.rmtree("hub-cache")
    refused("predict", "m.cset", "new", saying=["needs coverset-download"], program=program)


def test_a_download_that_failed_mends_itself(hub):
    write_model("hub/lab/tiny")
    hub.failing.add("model.safetensors")
    refused("embed", "new", "--encoder", "lab/tiny", "-o", "x.npz", saying=["cannot be downloaded"])
    hub.failing.clear()
    assert_array_equal(embedded("--encoder", "lab/tiny"), embedded("--encoder", "model"))


def test_gated_misspelt_and_offline_each_have_their_message(hub, monkeypatch):
    write_model("hub/gated/tiny")
    embed = ("embed", "new", "-o", "x.npz", "--encoder")
    refused(*embed, "gated/tiny", saying=["gated/tiny", "accept the terms", "HF_TOKEN"])
    refused(*embed, "lab/tinny", saying=["lab/tinny", "misspelt"])
    monkeypatch.setenv("HF_TOKEN", "granted")
    run(*embed, "gated/tiny")
    hub.shutdown()
    hub.server_close()
    refused(*embed, "lab/other", saying=["cannot be reached"])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    refused(*embed, "lab/other", saying=["HF_HUB_OFFLINE"])
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    run(*embed, "gated/tiny")


def test_another_architecture_is_exported_once_or_the_error_says_how(hub, monkeypatch):
    write_model("hub/lab/convnet", model_type="resnet")
    write_encoder("encoder")
    Path("bin").mkdir()
    for name in ("coverset", "coverset-download"):
        shutil.copy(BIN / name, "bin")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    program = Path("bin/coverset").resolve()
    fit = ("fit", "images", "-o", "m.cset", "--encoder")
    refused(*fit, "lab/convnet", saying=["lab/convnet", "make exporter"], program=program)
    refused(*fit, "lab/convnet:inner", saying=["resnet", "Leave out :inner"], program=program)
    refused(*fit, "hub/lab/convnet", saying=["resnet", "coverset-export"], program=program)

    exporter = Path("bin/coverset-export")
    exporter.write_text('#!/bin/sh\necho "$1" | tee -a calls\nmkdir -p "$3"\ncp encoder/* "$3"\n')
    exporter.chmod(0o755)
    assert run(*fit, "lab/convnet", "--quiet", program=program).stdout == ""
    assert len(rows_of(run("predict", "m.cset", "new", program=program).stdout)) == 12
    assert Path("calls").read_text() == "lab/convnet\n"


def test_an_option_that_is_not_implemented_is_never_ignored():
    write_model("odd", hidden_act="relu")
    refused("embed", "new", "--encoder", "odd", "-o", "x.npz", saying=["hidden_act"])


@pytest.mark.parametrize("views", [1, 4])
def test_inner_is_the_own_feature_and_the_early_one_at_equal_weight(views):
    own, early, inner = (
        embedded("--encoder", f"model{suffix}", "--views", views)
        for suffix in ("", ":early", ":inner")
    )
    assert (own.shape, early.shape) == ((12, 24), (12, 72))
    assert_allclose(inner, np.hstack([own, early]) / np.sqrt(2), atol=1e-6)


def test_a_plain_predictor_takes_its_part_of_inner_features():
    second = ("--encoder", write_encoder("flat"))
    run("fit", "images", "--encoder", "model", *second, "-o", "plain.cset")
    embedded("--encoder", "model:inner", *second)
    assert_array_equal(p_values("plain.cset", "out.npz"), p_values("plain.cset", "new"))
    embedded("--encoder", "model:inner", *second, images="images")
    refused("evaluate", "plain.cset", "out.npz", saying=["30 are in the support"])
    run("fit", "out.npz", "-o", "inner.cset")
    embedded("--encoder", "model", *second)
    refused("predict", "inner.cset", "out.npz", saying=["other layers"])


def test_the_predictor_records_its_precision_and_repeats_it():
    exact = embedded("--encoder", "model", "--precision", "float32", output="exact.npz")
    shutil.copy("exact.npz", "rounded.npz")  # Its features must not be reused.
    rounded = embedded("--encoder", "model", output="rounded.npz")
    assert (exact != rounded).any()
    assert (exact * rounded).sum(1).min() > 0.999
    for option, name, stored in [("float32", "float32", "exact"), ("auto", "int8", "rounded")]:
        run("fit", "images", "--encoder", "model", "--precision", option, "-o", "m.cset")
        assert encoder_of("m.cset")["precision"] == name
        shares = {}
        for rows in ("new", "exact.npz", "rounded.npz"):
            run("predict", "m.cset", rows, "-o", "sets.npz")
            shares[rows] = np.load("sets.npz")["probabilities"]
        assert [rows for rows in shares if (shares[rows] == shares["new"]).all()] == [
            "new",
            f"{stored}.npz",
        ]


def test_features_depend_on_neither_threads_nor_the_cache_of_packed_weights():
    expected = embedded("--encoder", "model:inner", "--threads", 1)
    (packed,) = Path(os.environ["XDG_CACHE_HOME"], "coverset/packed").iterdir()
    whole = packed.read_bytes()
    middle = len(whole) // 2
    for damaged in (
        whole[:middle],
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
    ):
        packed.write_bytes(damaged)
        Path("out.npz").unlink()
        assert_array_equal(embedded("--encoder", "model:inner"), expected)
        assert packed.read_bytes() == whole
    write_model("model", seed=1)
    assert (embedded("--encoder", "model:inner") != expected).any()
