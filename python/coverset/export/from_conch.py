"""Loads CONCH, through its authors' `conch` package."""

import json
from collections.abc import Sequence
from typing import Any

import torch

from coverset.export import ExportError, checkpoints

TOKENS = 127
PICTURES = (
    "a photomicrograph",
    "an image",
    "a histopathological image",
    "a histopathological photograph",
    "an H&E stained image",
    "an H&E image",
)
# The 22 that its authors (Lu et al., 2024) put around each name of a class.
TEMPLATES = (
    *(f"{picture} {verb} {{}}." for picture in PICTURES for verb in ("of", "showing")),
    *(
        f"{start}{{}}."
        for start in ("", "an example of ", "this is ", "there is ", "shows ", "presence of ")
    ),
    *(f"{{}}{end}." for end in (" is shown", " is present", ", H&E stain", ", H&E")),
)


class Conch:
    def __init__(self, weights: str) -> None:
        try:
            from conch.open_clip_custom import factory, get_tokenizer
        except ModuleNotFoundError as error:
            raise ExportError(
                f"CONCH needs its authors' package, and {error.name} is missing. In a copy of "
                "github.com/mahmoodlab/CONCH, run with the exporter's Python: -m pip install -e ."
            ) from error
        config = json.loads((factory.CFG_DIR / "conch_ViT-B-16.json").read_text())
        del config["custom_text"]
        # Captions are not needed, and the released weights lack their decoder.
        config["multimodal_cfg"]["layers"] = 0
        config["vision_cfg"]["attentional_pool_caption"] = False
        self.network = factory.CoCa(**config)
        state = checkpoints.read(weights, "pytorch_model.bin")
        factory.resize_pos_embed(state, self.network)
        checkpoints.load_into(self.network, state, weights, ["text_decoder.*", "*_caption.*"])
        self.mean, self.std = factory.OPENAI_DATASET_MEAN, factory.OPENAI_DATASET_STD
        self.side = config["vision_cfg"]["image_size"]
        self.transform = factory.image_transform(self.side, self.mean, self.std)
        self.logit_scale = self.network.logit_scale.exp().item()
        self.tokenizer = get_tokenizer()

    def image(self, pixels: Any) -> Any:
        # CLAM and TRIDENT stop before this projection, where prompts mean nothing.
        return self.network.encode_image(pixels, proj_contrast=True)

    def texts(self, names: Sequence[str]) -> Any:
        """A row for each name in each template, at the length that the model gives it."""
        return torch.cat([self.in_templates(name) for name in names])

    def in_templates(self, name: str) -> Any:
        # The package's own `tokenize` calls a method that transformers 5 lacks.
        texts = [template.format(name) for template in TEMPLATES]
        rows = self.tokenizer(texts, padding="max_length", max_length=TOKENS)["input_ids"]
        if max(map(len, rows)) > TOKENS:
            raise ExportError(f"the prompt {name!r} passes the model's limit of {TOKENS} tokens")
        # The model puts its class token in place of one more pad.
        tokens = torch.tensor([[*row, self.tokenizer.pad_token_id] for row in rows])
        return self.network.encode_text(tokens, normalize=False)
