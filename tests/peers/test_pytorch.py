"""The trained solvers against PyTorch's autograd and optimisers."""

import numpy as np
import pytest
import torch
from command_line import run, shared_data
from torch.nn.functional import normalize
from torch_solvers import TRAINED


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
