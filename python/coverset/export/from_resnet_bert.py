"""Loads FLAIR, or the FCA paper's ConVIRT. Both are a ResNet-50 beside Bio_ClinicalBERT."""

from collections.abc import Sequence
from typing import Any

import torch
import torchvision
import transformers

from coverset.export import ExportError, Padded, Recipe, checkpoints

BERT = "emilyalsentzer/Bio_ClinicalBERT"
TOKENS = 77
WIDTH = 512


def tower(model: Any, head_name: str, own_width: int) -> Any:
    """With the names that the checkpoints use."""
    head = torch.nn.ModuleDict({"projection": torch.nn.Linear(own_width, WIDTH, bias=False)})
    return torch.nn.ModuleDict({"model": model, head_name: head})


def load(weights: str, preprocessing: Padded, template: str = "{}") -> Recipe:
    state = checkpoints.read(weights, "model.safetensors")
    resnet = torchvision.models.resnet50()
    resnet.fc = torch.nn.Identity()
    config = transformers.BertConfig.from_pretrained(BERT)
    bert = transformers.BertModel(config, add_pooling_layer=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    network = torch.nn.Module()
    network.vision_model = tower(resnet, "projection_head_vision", 2048)
    network.text_model = tower(bert, "projection_head_text", config.hidden_size)
    network.logit_scale = torch.nn.Parameter(torch.zeros(()))
    checkpoints.load_into(network, state, weights, ["*.pooler.*", "*.position_ids"])

    # FLAIR also scales to unit length before each projection, which turns no direction.
    def image(pixels: Any) -> Any:
        return network.vision_model.projection_head_vision.projection(resnet(pixels))

    def prototype(prompts: Sequence[str]) -> Any:
        start = template.partition("{}")[0].lower()
        texts = [
            text if text.lower().startswith(start) else template.format(text) for text in prompts
        ]
        tokens = tokenizer(texts, padding=True, return_tensors="pt")
        ids, mask = tokens["input_ids"], tokens["attention_mask"]
        if ids.shape[1] > TOKENS:
            longest = prompts[mask.sum(1).argmax()]
            raise ExportError(f"the prompt {longest!r} passes the model's limit of {TOKENS} tokens")
        layers = bert(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        # The authors' mean includes the padding, so a prompt depends on its class's longest.
        pooled = (layers[1] + layers[2] + layers[-1]).mean(1) / 3
        embeddings = network.text_model.projection_head_text.projection(pooled)
        return torch.nn.functional.normalize(embeddings, dim=-1).mean(0)

    scale = network.logit_scale.exp().item()
    return Recipe(network, preprocessing, image, logit_scale=scale, prototype=prototype)
