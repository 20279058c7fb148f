"""Loads a timm model, such as UNI, without its classifier."""

import timm

from coverset.export import Recipe, hub


def load(source: str) -> Recipe:
    name = hub.with_scheme(source)
    try:
        network = timm.create_model(name, pretrained=True, num_classes=0)
    except RuntimeError as error:
        if "ls1.gamma" not in str(error):
            raise
        # UNI has layer scales, which its configuration does not ask timm for.
        network = timm.create_model(name, pretrained=True, num_classes=0, init_values=1e-5)
    return Recipe(
        network, timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    )
