"""CONCH, for histology. It needs the authors' `conch` package, and access to the gated weights."""

import os
from typing import Any

from conch.open_clip_custom import create_model_from_pretrained, get_tokenizer, tokenize

from coverset.export import Recipe


def load(weights: str = "hf_hub:MahmoodLab/conch") -> Recipe:
    model, transform = create_model_from_pretrained(
        "conch_ViT-B-16", weights, hf_auth_token=os.environ.get("HF_TOKEN")
    )

    def image(pixels: Any) -> Any:
        # CLAM and TRIDENT stop before this projection, where prompts mean nothing.
        return model.encode_image(pixels, proj_contrast=True, normalize=True)

    def text(prompt: str) -> Any:
        return model.encode_text(tokenize(tokenizer=get_tokenizer(), texts=[prompt]))

    return Recipe(model, transform, image, text, model.logit_scale.exp().item())
