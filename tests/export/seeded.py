"""The seeded weights, for a PyTorch model."""

import torch
from seeded_models import seeded_values


def seeded(state):
    return {key: values_for(key, like) for key, like in state.items()}


def values_for(key, like):
    values = torch.as_tensor(seeded_values(key, tuple(like.shape)))
    return values if like.ndim else values.to(like.dtype)
