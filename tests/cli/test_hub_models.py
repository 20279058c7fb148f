"""A model is what its name says: one commit, all of its files, and all of its weights."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, run
from hub import COMMIT, serving
from samples import write_class_folders, write_model

EMBED = ("embed", "images", "-o", "out.npz", "--encoder")
PREDICT = ("predict", "m.cset", "images")
SNAPSHOT = Path(f"hub-cache/hub/models--lab--tiny/snapshots/{COMMIT}")


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    write_class_folders("images")
    write_model("hub/lab/tiny")
    with serving("hub", monkeypatch) as server:
        yield server


def forget(*more):
    for folder in (os.environ["XDG_CACHE_HOME"], *more):
        shutil.rmtree(folder)


def publish_anew(hub, seed):
    Path("hub/lab/tiny").rename(f"hub/lab/tiny@{COMMIT}")
    write_model("hub/lab/tiny", seed)
    hub.main = "d" * 40


def test_a_predictor_keeps_its_commit_when_main_moves_on(hub):
    run("fit", "images", "--encoder", "lab/tiny:inner", "-o", "m.cset")
    expected = run(*PREDICT).stdout
    publish_anew(hub, seed=1)
    forget("hub-cache")
    run(*EMBED, "lab/tiny")
    assert run(*PREDICT).stdout == expected
    assert json.loads(run("inspect", "m.cset", "--json").stdout)["encoder"]["commits"] == [COMMIT]
    run("fit", "images", "--encoder", f"lab/tiny@{COMMIT}:inner", "-o", "m.cset")
    assert run(*PREDICT).stdout == expected
    refused(*EMBED, "lab/tiny@" + "e" * 40, saying=["no such commit"])


@pytest.mark.parametrize("seed", [0, 1])
def test_offline_another_commit_serves_only_if_it_has_the_same_weights(hub, monkeypatch, seed):
    run("fit", "images", "--encoder", "lab/tiny", "-o", "m.cset")
    expected = run(*PREDICT).stdout
    publish_anew(hub, seed)
    forget("hub-cache")
    run(*EMBED, "lab/tiny")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    if seed == 0:
        assert run(*PREDICT).stdout == expected
    else:
        refused(*PREDICT, saying=[COMMIT, "HF_HUB_OFFLINE"])


def test_an_incomplete_cache_is_named_offline_and_mended_online(monkeypatch):
    run(*EMBED, "lab/tiny")
    forget()
    (SNAPSHOT / "model.safetensors").unlink()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    refused(*EMBED, "lab/tiny", saying=["lacks its model.safetensors", "HF_HUB_OFFLINE"])
    monkeypatch.delenv("HF_HUB_OFFLINE")
    run(*EMBED, "lab/tiny:inner")


def test_a_model_in_the_hubs_cache_needs_no_home(monkeypatch):
    run(*EMBED, "lab/tiny")
    Path("home").touch()  # Not even root can make a folder in a file.
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", os.path.abspath("home"))
    run(*EMBED, "lab/tiny")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    run(*EMBED, "lab/tiny")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.delenv("HF_HOME")
    refused(*EMBED, "lab/tiny", saying=["Set HF_HOME"])


def test_a_copy_with_dangling_links_is_explained():
    run(*EMBED, "lab/tiny")
    shutil.copytree(SNAPSHOT, "copy", symlinks=True)
    refused(*EMBED, "copy", saying=["link", "cp -rL"])


def test_a_folder_that_the_trainer_saved_runs():
    head = {"classifier.weight": np.ones((3, 24)), "classifier.bias": np.ones(3)}
    run(*EMBED, write_model("plain"))
    expected = np.load("out.npz")["features"]
    Path("out.npz").unlink()
    run(*EMBED, write_model("tuned", surplus=head, use_cache=False))
    np.testing.assert_array_equal(np.load("out.npz")["features"], expected)


def test_a_weight_that_would_be_dropped_is_refused():
    registers = {"embeddings.register_tokens": np.ones((1, 4, 24))}
    refused(*EMBED, write_model("model", surplus=registers), saying=["register_tokens"])
