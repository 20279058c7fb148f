"""FLAIR, for fundus photographs. It needs the authors' `flair` package."""

from typing import Any

import numpy as np
from flair import FLAIRModel

from coverset.export import Padded, Recipe


def load(weights: str = "jusiro2/FLAIR") -> Recipe:
    model = FLAIRModel.from_pretrained(weights)

    def text(prompt: str) -> Any:
        tokens = model.text_model.tokenize([prompt])
        return model.text_model(tokens["input_ids"], tokens["attention_mask"])

    return Recipe(
        model,
        Padded(512),
        image=model.vision_model,
        text=text,
        logit_scale=model.logit_scale.exp().item(),
        reference=lambda picture: model.preprocess_image(np.array(picture)).cpu(),
    )
