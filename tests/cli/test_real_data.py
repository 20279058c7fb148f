"""The committed example, and real data where it is at hand."""

import json
import subprocess

import numpy as np
from command_line import run, shared_data
from samples import write_class_folders, write_encoder


def test_the_demo_from_images_tests_on_other_rows_than_it_fits():
    run(
        "embed", write_class_folders("images", 20), "--encoder", write_encoder("e"), "-o", "all.npz"
    )
    run("split", "all.npz", "-o", ".")
    run("fit", "support.npz", "-o", "m.cset")
    result = run("evaluate", "m.cset", "test.npz")
    assert result.stderr == ""
    assert "of 30 cases" in result.stdout


def test_ten_slides_are_too_few_and_fit_says_so_first():
    words = ("fit", shared_data("histology/siglip.npz"), "-o", "model.cset")
    text = run(*words, stderr=subprocess.STDOUT).stdout
    assert text.startswith("warning: too few groups")
    for way in ["EMPTY has 2 of the 9 needed", "--count images", "--guarantee marginal", "--alpha"]:
        assert way in text


def test_a_classifiers_own_probabilities_give_the_textbook_sets():
    folder = shared_data("cifar10-softmax")
    probabilities = np.load(folder / "cifar10_test_set_pyx.npy")
    labels = np.load(folder / "cifar10_test_set_original_labels.npy")
    for name, part in [("support", slice(0, 999)), ("test", slice(999, None))]:
        np.savez(name, probabilities=probabilities[part], labels=labels[part])
    run("fit", "support.npz", "--guarantee", "marginal", "--alpha", 0.05, "-o", "model.cset")
    run("predict", "model.cset", "test.npz", "-o", "out.npz")
    threshold = np.sort(1 - probabilities[np.arange(999), labels[:999]])[949]
    assert (np.load("out.npz")["sets"] == (1 - probabilities[999:] <= threshold)).all()
    coverage = json.loads(run("evaluate", "model.cset", "test.npz", "--json").stdout)["coverage"]
    assert abs(coverage - 0.95) < 3.5 * np.sqrt(0.05 * 0.95 * (1 / 999 + 1 / 9001))
