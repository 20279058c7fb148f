"""TorchCP's split conformal, without the packages that only its graph and training code uses."""

import sys
from unittest import mock

for name in [
    "torchsort",
    "torch_geometric",
    "torch_geometric.loader",
    "torch_geometric.nn",
    "torch_geometric.utils.convert",
]:
    sys.modules[name] = mock.Mock()

from torchcp.classification import predictor, score  # noqa: E402

__all__ = ["predictor", "score"]
