"""The trained solvers and an expert as a PyTorch user would write them, with autograd.

A solver takes unit rows, labels, prototypes and the logit scale, and gives a weight and a bias.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, one_hot

STEPS = 300


def own_means(values: Tensor, labels: Tensor) -> Tensor:
    members = one_hot(labels)
    return (values * members).sum(0) / members.sum(0)


def cosine_probe(
    v: Tensor, labels: Tensor, text: Tensor, scale: float, anchored: bool
) -> tuple[Tensor, Tensor]:
    anchors = own_means((scale * v @ normalize(text).T).softmax(1), labels)
    w = text.clone().requires_grad_()
    optimiser = torch.optim.SGD([w], lr=0.1, momentum=0.9)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        loss = cross_entropy(v @ (scale * normalize(w)).T, labels)
        if anchored:
            loss = loss + (anchors * (w - text).square().sum(1)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return scale * normalize(w.detach()), torch.zeros(len(text))


def lp_plus_plus(v: Tensor, labels: Tensor, text: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    z = v @ normalize(text).T
    w = (one_hot(labels).T.to(v.dtype) @ v).requires_grad_()
    b = torch.zeros(len(text), dtype=v.dtype, requires_grad=True)
    a = (250 * own_means(z, labels).mean()).repeat(len(text)).requires_grad_()
    rate = 4 * len(v) / float(torch.linalg.eigvalsh(v @ v.T)[-1])
    text_rate = len(v) / (4 * z.square().sum(0).max())
    optimiser = torch.optim.SGD([w, b], lr=rate, momentum=0.9)
    for step in range(1, STEPS + 1):
        w.grad = b.grad = a.grad = None
        cross_entropy(v @ w.T + b + a * z, labels).backward()
        optimiser.step()
        if step % 10 == 0:
            a.data -= text_rate * a.grad
    return (w + a[:, None] * normalize(text)).detach(), b.detach()


def ss_text(v: Tensor, labels: Tensor, text: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    return scale * normalize(text + one_hot(labels).T.to(v.dtype) @ v), torch.zeros(len(text))


def expert(v: Tensor, labels: Tensor) -> Callable[[Tensor], Tensor]:
    """Gives the function from unit rows to logits."""
    mean, deviation = v.mean(0), v.std(0)
    rows = (v - mean) / deviation
    layers = [
        torch.nn.Linear(v.shape[1], 128),
        torch.nn.ReLU(),
        torch.nn.Linear(128, int(labels.max()) + 1),
    ]
    network = torch.nn.Sequential(*layers)
    optimiser = torch.optim.SGD(network.parameters(), lr=3e-3, momentum=0.9)
    for _ in range(20):
        for batch in torch.randperm(len(rows)).split(32):
            optimiser.zero_grad()
            cross_entropy(network(rows[batch]), labels[batch]).backward()
            optimiser.step()
    return lambda new: network((new - mean) / deviation).detach()


TRAINED: dict[str, Callable[..., tuple[Tensor, Tensor]]] = {
    "zs-lp": partial(cosine_probe, anchored=False),
    "clap": partial(cosine_probe, anchored=True),
    "lp++": lp_plus_plus,
}
