"""Loads a transformers model as an image tower and, if it has one, a text tower."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers

from coverset.export import ExportError, preprocessing


@dataclass(frozen=True)
class Architecture:
    class_name: str
    features: Callable[[Any, torch.Tensor], torch.Tensor]
    has_text: bool = False
    load_options: dict[str, bool] = field(default_factory=dict)


def joint_features(model: Any, pixels: torch.Tensor) -> Any:
    return model.get_image_features(pixel_values=pixels).pooler_output


def class_token(model: Any, pixels: torch.Tensor) -> Any:
    return model(pixel_values=pixels).last_hidden_state[:, 0]


ARCHITECTURES = {
    "siglip": Architecture("SiglipModel", joint_features, has_text=True),
    "clip": Architecture("CLIPModel", joint_features, has_text=True),
    # A classifier's checkpoint has no pooler, and a new one would have random weights.
    "vit": Architecture("ViTModel", class_token, load_options={"add_pooling_layer": False}),
    "dinov2": Architecture("Dinov2Model", class_token),
}


class Model(torch.nn.Module):
    """Maps preprocessed pixels to features, in float32. It runs no code from the model's files."""

    def __init__(self, name: str) -> None:
        super().__init__()
        local = Path(name).is_dir()
        self.source = str(Path(name).resolve()) if local else name
        self.name = Path(self.source).name if local else name
        if not sys.stderr.isatty():
            transformers.logging.disable_progress_bar()

        kind = self._load(transformers.AutoConfig).model_type
        if kind not in ARCHITECTURES:
            raise ExportError(
                f"{name}: its architecture is {kind}; coverset exports {', '.join(ARCHITECTURES)}"
            )
        self.architecture = ARCHITECTURES[kind]
        self.network, report = self._load(
            getattr(transformers, self.architecture.class_name),
            dtype=torch.float32,
            output_loading_info=True,
            **self.architecture.load_options,
        )
        if missing := sorted(report["missing_keys"]):
            raise ExportError(f"{name}: it lacks {len(missing)} weights, such as {missing[0]}")
        processor = self._load(transformers.AutoImageProcessor)
        self.preprocessing = preprocessing.describe(processor.to_dict(), name)
        self.eval()

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(self.source, trust_remote_code=False, **options)
        except Exception as error:  # The hub, safetensors and transformers share no base class.
            raise ExportError(f"{self.source}: it cannot be loaded: {error}") from error

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.architecture.features(self.network, pixels)

    def logit_scale(self) -> float | None:
        """SigLIP's bias is left out, since it cancels in a softmax."""
        return float(self.network.logit_scale.exp().item()) if self.architecture.has_text else None

    def weights_hash(self) -> str:
        """Ignores the tensors' names and order, which change between library versions."""
        tensors = (weight.detach().contiguous().numpy() for weight in self.network.parameters())
        digests = sorted(hashlib.sha256(tensor.tobytes()).digest() for tensor in tensors)
        return hashlib.sha256(b"".join(digests)).hexdigest()

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> list[list[float]]:
        """Unit embeddings, made one at a time so that none depends on the others."""
        if not self.architecture.has_text:
            raise ExportError(f"{self.source}: it has no text tower, so it cannot embed prompts")
        tokenizer = self._load(transformers.AutoTokenizer)
        length = self.network.config.text_config.max_position_embeddings
        embeddings = []
        for text in texts:
            # SigLIP reads its last position, so it needs the full, unmasked padding of training.
            tokens = tokenizer(text, padding="max_length", max_length=length, return_tensors="pt")
            if tokens["input_ids"].shape[1] > length:
                raise ExportError(
                    f"the prompt {text!r} passes the model's limit of {length} tokens"
                )
            vector = self.network.get_text_features(input_ids=tokens["input_ids"]).pooler_output[0]
            embeddings.append((vector / vector.norm()).tolist())
        return embeddings
