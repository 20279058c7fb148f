"""ConVIRT's image tower, for chest X-rays, from the FCA authors' .pth file."""

import torch
import torchvision

from coverset.export import ExportError, Padded, Recipe


def load(weights: str) -> Recipe:
    state = torch.load(weights, map_location="cpu", weights_only=True)
    # The parts are found by their shapes, since checkpoints name them in several ways.
    stems = [key for key, value in state.items() if value.shape == (64, 3, 7, 7)]
    heads = [key for key, value in state.items() if "proj" in key and value.shape[1:] == (2048,)]
    if len(stems) != 1 or len(heads) != 1:
        raise ExportError(f"{weights}: it does not hold one ResNet-50 with one linear projection")
    prefix = stems[0].removesuffix("conv1.weight")
    own = {
        key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)
    }
    own["fc.weight"] = state[heads[0]]
    width = len(own["fc.weight"])
    own["fc.bias"] = state.get(heads[0].removesuffix("weight") + "bias", torch.zeros(width))
    network = torchvision.models.resnet50(num_classes=width)
    network.load_state_dict({key: own[key] for key in network.state_dict()})
    return Recipe(network, Padded(224, grey=True))
