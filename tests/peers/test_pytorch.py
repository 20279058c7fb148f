"""The trained solvers and the expert against PyTorch's autograd and optimisers."""

import numpy as np
import pytest
import torch
from command_line import run, shared_data
from torch.nn.functional import cross_entropy, normalize
from torch_solvers import TRAINED, expert


def probabilities(solver, data, rows):
    """coverset's and PyTorch's for every row, each trained on what `fit` chose of `rows`."""
    np.savez("all.npz", features=data["features"])
    np.savez("support.npz", **data | {key: data[key][rows] for key in ("features", "labels")})
    run("fit", "support.npz", "-o", "model.cset", "--solver", solver)
    run("predict", "model.cset", "all.npz", "-o", "out.npz")
    saved = np.load("model.cset")
    v, text = (torch.tensor(saved[key]).double() for key in ("features", "prototypes"))
    weight, bias = TRAINED[solver](
        normalize(v), torch.tensor(saved["labels"]).long(), text, float(data["logit_scale"])
    )
    expected = (normalize(torch.tensor(data["features"]).double()) @ weight.T + bias).softmax(1)
    return np.load("out.npz")["probabilities"], expected.numpy()


def blood(**changes):
    data = np.load(shared_data("blood/siglip.npz"))
    rows = np.concatenate([np.flatnonzero(data["labels"] == c)[:32] for c in range(8)])
    return {
        key: data[key] for key in ("features", "labels", "prototypes", "logit_scale")
    } | changes, rows


@pytest.mark.parametrize("solver", TRAINED)
@pytest.mark.parametrize("rows", [30, 240], ids=["fewer rows than twice the width", "more"])
def test_simulated_rows(solver, rows):
    random, labels = np.random.default_rng(0), np.arange(300) % 3
    text = 1 + 0.4 * random.normal(size=(3, 20))
    features = text[labels] + 0.6 * random.normal(size=(300, 20))
    data = {"features": features, "labels": labels, "prototypes": text / 5, "logit_scale": 30}
    actual, expected = probabilities(solver, data, np.arange(rows))
    assert np.abs(actual - expected).max() < 1e-4


@pytest.mark.parametrize("solver", TRAINED)
def test_real_features(solver):
    # At the encoder's own scale CLAP is chaotic; see the next test.
    actual, expected = probabilities(
        solver, *blood(**{"logit_scale": 10} if solver == "clap" else {})
    )
    assert np.abs(actual - expected).max() < 1e-3


def test_clap_agrees_with_pytorch_as_well_as_pytorch_agrees_with_itself():
    data, rows = blood()
    actual, expected = probabilities("clap", data, rows)
    saved = np.load("model.cset")
    v, labels = normalize(torch.tensor(saved["features"])), torch.tensor(saved["labels"]).long()
    disagreements = []
    for seed in range(8):
        order = torch.randperm(len(v), generator=torch.Generator().manual_seed(seed))
        weight, _ = TRAINED["clap"](
            v[order], labels[order], torch.tensor(saved["prototypes"]), float(data["logit_scale"])
        )
        best = (torch.tensor(data["features"]).float() @ weight.T).argmax(1).numpy()
        disagreements.append((best != expected.argmax(1)).mean())
    assert (actual.argmax(1) != expected.argmax(1)).mean() <= 2 * max(disagreements) < 0.3


def test_an_expert_learns_as_well_as_pytorchs():
    """Their first weights and batches differ, so this compares losses on new rows over seeds."""
    data, _ = blood()
    order = np.random.default_rng(0).permutation(len(data["labels"]))
    v, labels = (
        normalize(torch.tensor(data["features"][order]).float()),
        torch.tensor(data["labels"][order]).long(),
    )
    np.savez("site.npz", features=v[:1400], labels=labels[:1400])
    gaps = []
    for seed in range(8):
        run("expert", "train", "site.npz", "--held-share", 0, "-o", "a.expert", "--seed", seed)
        saved = np.load("a.expert")
        w1, b1, w2, b2 = (
            torch.tensor(saved[key]) for key in ("hidden", "hidden_bias", "output", "output_bias")
        )
        ours = (v[1400:] @ w1.T + b1).relu() @ w2.T + b2
        torch.manual_seed(seed)
        rows = torch.randperm(1400)[:1200]
        theirs = expert(v[rows], labels[rows])(v[1400:])
        gaps.append(
            float(cross_entropy(ours, labels[1400:]) - cross_entropy(theirs, labels[1400:]))
        )
    error = np.std(gaps, ddof=1) / np.sqrt(8)
    assert abs(np.mean(gaps)) < 3.5 * error < 0.03
