"""Split conformal thresholds and sets against TorchCP's."""

import struct
from unittest import mock

import numpy as np
import pytest
import torch
import xxhash
from command_line import run, shared_data
from torchcp_alone import predictor, score

# TorchCP's score, and how coverset's saved one turns into it.
SCORES = {
    "lac": (score.LAC(), lambda saved: 1 / (1 + np.exp(-saved))),
    "aps": (score.APS(), lambda saved: 1 + saved),
    "raps": (score.RAPS(penalty=0.001, kreg=1), lambda saved: 1 + saved),
    "saps": (score.SAPS(weight=0.2), lambda saved: saved),
    "top-k": (score.TOPK(), lambda saved: saved),
    "margin": (score.Margin(), lambda saved: np.tanh(saved / 2)),
}


def simulated():
    random = np.random.default_rng(0)
    labels = random.integers(6, size=1500)
    return (1.5 * random.normal(size=(1500, 6)) + 2.5 * np.eye(6)[labels]).astype(
        np.float32
    ), labels


def cifar():
    folder = shared_data("cifar10-softmax")
    logits = np.log(np.load(folder / "cifar10_test_set_pyx.npy")[:1500]).astype(np.float32)
    return logits, np.load(folder / "cifar10_test_set_original_labels.npy")[:1500].astype(int)


def draws(logits):
    """coverset's U for each row, at seed 0."""
    keys = (struct.pack("<3Q", xxhash.xxh3_64_intdigest(row.tobytes()), 0, 1) for row in logits)
    return torch.tensor(
        [((xxhash.xxh3_64_intdigest(key) >> 41) + 0.5) / 2**23 for key in keys], dtype=torch.float64
    )


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("alpha", [0.1, 0.05])
@pytest.mark.parametrize("data", [simulated, cifar])
def test_thresholds_and_sets(name, alpha, data):
    logits, labels = data()
    np.savez("support.npz", logits=logits[:500], labels=labels[:500])
    np.savez("new.npz", logits=logits[500:])
    run(
        "fit",
        "support.npz",
        "-o",
        "model.cset",
        "--guarantee",
        "marginal",
        "--score",
        name,
        "--alpha",
        alpha,
    )
    run("predict", "model.cset", "new.npz", "--plain-sets", "-o", "out.npz")
    function, to_theirs = SCORES[name]

    def with_our_draws(call, rows, of_labels):
        u, values = draws(rows), torch.tensor(rows).double()
        if name == "saps":  # TorchCP takes U p at the first rank, where coverset takes (1 - U) p.
            u = torch.where(values.argmax(1) == of_labels, 1 - u, u)
        with mock.patch("torch.rand", return_value=u):
            return call(values, of_labels)

    theirs = predictor.SplitPredictor(function, alpha=alpha, device="cpu")
    with_our_draws(theirs.calculate_threshold, logits[:500], torch.tensor(labels[:500]))
    highest_first = np.sort(np.load("model.cset")["scores"])[::-1]
    assert to_theirs(highest_first[int(alpha * 501) - 1]) == pytest.approx(
        float(theirs.q_hat), abs=1e-7
    )

    sets = np.load("out.npz")["sets"]
    for y in range(logits.shape[1]):
        scores = with_our_draws(function, logits[500:], torch.full((1000,), y))
        clear = (scores - theirs.q_hat).abs().numpy() > 2e-6  # Not a tie.
        assert clear.mean() > 0.99
        assert (sets[clear, y] == (scores <= theirs.q_hat).numpy()[clear]).all()
