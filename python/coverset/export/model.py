"""A model from any loader, as an image tower and, if it has one, a text tower."""

import hashlib
import runpy
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

from coverset.download import split_revision
from coverset.export import ExportError, Recipe, from_transformers, hub, preprocessing, published
from coverset.export.prompts import PromptTable


class Model(torch.nn.Module):
    """Maps preprocessed pixels to features, in float32."""

    def __init__(self, recipe: Recipe, name: str, source: str | None, variant: bytes) -> None:
        """`variant` tells apart models that take different features from the same weights."""
        super().__init__()
        if recipe.text and recipe.prototype:
            raise ExportError(f"{name}: a recipe takes `text` or `prototype`, and not both")
        if ((recipe.text or recipe.prototype) is None) != (recipe.logit_scale is None):
            raise ExportError(f"{name}: a recipe needs both `text` and `logit_scale`, or neither")
        self.recipe, self.name, self.source, self.variant = recipe, name, source, variant
        self.network = recipe.network.float().cpu()
        self.preprocessing = preprocessing.describe(recipe.preprocessing, name)
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return (self.recipe.image or self.network)(pixels)

    def weights_hash(self) -> str:
        """Ignores the tensors' names and order, which change between library versions."""
        tensors = list(self.network.parameters())
        # A batch norm's statistics are learnt too, though they are not parameters.
        tensors += [x for name, x in self.network.named_buffers() if ".running_" in f".{name}"]
        contents = (tensor.detach().contiguous().numpy().tobytes() for tensor in tensors)
        digests = sorted(hashlib.sha256(content).digest() for content in contents)
        return hashlib.sha256(b"".join(digests) + self.variant).hexdigest()

    @torch.no_grad()
    def embed_prompts(self, prompts: PromptTable) -> dict[str, list[float]]:
        """By the texts under which they are kept."""
        if prototype := self.recipe.prototype:
            with hub.loading(self.name):
                return {
                    "\n".join(own): prototype(own).flatten().tolist() for own in prompts.classes()
                }
        if self.recipe.text is None:
            raise ExportError(f"{self.name}: it has no text tower, so it cannot embed prompts")
        with hub.loading(self.name):
            # One at a time, so that none depends on the others.
            vectors = {text: self.recipe.text(text).flatten() for text in prompts.texts()}
        return {text: (vector / vector.norm()).tolist() for text, vector in vectors.items()}


def load_published(name: str) -> Model:
    """From a hub name or a folder. It runs no code from the model's files."""
    local = Path(name).is_dir()
    source = str(Path(name).resolve()) if local else name
    transformers.dynamic_module_utils.TIME_OUT_REMOTE_CODE = 0  # Refuse, and do not ask.
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    with hub.loading(source):
        source = source if local else hub.at_commit(source)
        plain = source if local else split_revision(source)[0]
        config = hub.read_config(source, "config.json")
        facts = published.find(plain, config)
        recipe = choose_loader(source, config, facts)
    variant = facts.variant if facts else b""
    return Model(recipe, Path(source).name if local else plain, source, variant)


def choose_loader(source: str, config: dict[str, Any], facts: published.Published | None) -> Recipe:
    # First, since such a model may name a known type, and add to it what that type would drop.
    if "auto_map" in config:
        raise hub.needs_own_code(source)
    kind = config.get("model_type")
    if kind in from_transformers.ARCHITECTURES:
        return from_transformers.load(source, config, facts or published.Published())
    # These two take seconds to import.
    if clip_config := hub.read_config(source, "open_clip_config.json"):
        from coverset.export import from_open_clip

        return from_open_clip.load(source, clip_config)
    if "architecture" in config and kind is None:
        from coverset.export import from_timm

        return (
            from_timm.load_as_published(source, config, facts) if facts else from_timm.load(source)
        )
    found = f"its architecture is {kind}" if kind else "no configuration of it can be found"
    raise ExportError(
        f"{source}: {found}. coverset loads open_clip and timm models, and transformers' "
        f"{', '.join(from_transformers.ARCHITECTURES)}. For any other, give coverset-export "
        "--recipe FILE"
    )


def load_recipe(path: Path, weights: str | None) -> Model:
    """Runs the file, whose `load` takes the weights if there are any."""
    code = path.read_bytes().replace(b"\r\n", b"\n")
    torch.manual_seed(0)  # A part that the recipe leaves unloaded is then alike in every export.
    with hub.loading(str(path)):
        load = runpy.run_path(str(path)).get("load", lambda *_: None)
        recipe = load(weights) if weights else load()
    if not isinstance(recipe, Recipe):
        raise ExportError(f"{path}: it needs a function `load` that returns a Recipe")
    return Model(recipe, path.stem, None, code)
