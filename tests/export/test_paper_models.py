"""The recipes for CONCH, FLAIR and ConVIRT, against their authors' own code.

authors.json holds the first 16 numbers of what that code gave for the weights, pictures and prompts
below: mahmoodlab/CONCH at 141cc09, jusiro/FLAIR at d6652d5 and jusiro/FCA at 7ef90c5. Any change to
those inputs needs that code run again.
"""

import json
import string
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
import transformers
from command_line import BIN, ROOT, refused, run
from PIL import Image
from safetensors.torch import save_file
from seeded import seeded

from coverset.export import ExportError
from coverset.export.folder import write_folder
from coverset.export.model import load_recipe
from coverset.export.prompts import PromptTable

EXPORT = {"program": BIN / "coverset-export"}
HERE = Path(__file__).parent
RECIPES = ROOT / "examples/recipes"
PROMPTS = {
    "ill": ["severe haemorrhages in all four quadrants", "Venous beading"],
    "well": ["no microaneurysms", "healthy", "no findings"],
}
EMBED = ("embed", "images", "--encoder", "encoder", "--prompts", "prompts.csv", "-o", "out.npz")


def write_pictures(mode):
    """A mottled disc off the middle of a dark frame, and a bright mark in a corner."""
    Path("images").mkdir()
    for seed, (width, height) in enumerate([(640, 448), (500, 896), (560, 560)]):
        noise = np.random.RandomState(seed).randint(70, 256, (9, 9, 3)).astype(np.uint8)
        pixels = np.array(Image.fromarray(noise).resize((width, height), Image.BICUBIC))
        y, x = np.ogrid[:height, :width]
        pixels[np.hypot(x - 0.55 * width, y - 0.45 * height) > 210] //= 16
        pixels[4:20, 4:40] = 255
        Image.fromarray(pixels).convert(mode).save(f"images/{seed}.png")


def write_prompts():
    rows = [f"{label},{text}" for label, texts in PROMPTS.items() for text in texts]
    Path("prompts.csv").write_text("\n".join(["label,prompt", *rows]))


def resnet_and_bert():
    """A folder under BERT's hub name is read in its place."""
    bert = "emilyalsentzer/Bio_ClinicalBERT"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words += [start + letter for start in ("", "##") for letter in string.ascii_lowercase]
    transformers.BertTokenizer(vocab={x: i for i, x in enumerate(words)}).save_pretrained(bert)
    config = transformers.BertConfig(vocab_size=57, num_hidden_layers=4, intermediate_size=32)
    config.save_pretrained(bert)
    resnet = torchvision.models.resnet50()
    resnet.fc = torch.nn.Identity()
    return seeded(
        resnet.state_dict(prefix="vision_model.model.")
        | transformers.BertModel(config).state_dict(prefix="text_model.model.")
        | {
            "vision_model.projection_head_vision.projection.weight": torch.empty(512, 2048),
            "text_model.projection_head_text.projection.weight": torch.empty(512, 768),
            "logit_scale": torch.empty(()),
        }
    )


def assert_as_the_authors(name):
    run(*EMBED)
    out = np.load("out.npz")
    theirs = json.loads((HERE / "authors.json").read_text())[name]
    features = np.array(theirs["features"])
    # They resize in floating point, and coverset in 8 bits.
    spread = np.abs(features[0] - features[1]).max()
    np.testing.assert_allclose(out["features"][:, :16], features, atol=0.03 * spread)
    np.testing.assert_allclose(out["prototypes"][:, :16], theirs["prototypes"], atol=1e-5)
    assert out["logit_scale"] == pytest.approx(np.exp(3))


@pytest.mark.parametrize(("name", "mode"), [("flair", "RGB"), ("convirt", "L")])
def test_flair_and_convirt(name, mode):
    write_pictures(mode)
    write_prompts()
    torch.save(resnet_and_bert(), "weights.pth")
    recipe = ("--recipe", RECIPES / f"{name}_recipe.py", "--weights", "weights.pth")
    run(*recipe, "--prompts", "prompts.csv", "-o", "encoder", **EXPORT)
    assert_as_the_authors(name)
    assert json.loads(Path("encoder/encoder.json").read_text())["format_version"] == 4


def test_flair_from_either_file_is_one_encoder_and_guesses_nothing():
    state, recipe = resnet_and_bert(), RECIPES / "flair_recipe.py"
    torch.save(state, "flair_resnet.pth")
    Path("hub").mkdir()
    save_file(state, "hub/model.safetensors")
    model = load_recipe(recipe, "hub")
    assert model.weights_hash() == load_recipe(recipe, "flair_resnet.pth").weights_hash()

    def embed(*rows):
        return list(model.embed_prompts(PromptTable(Path("p.csv"), list(rows))).values())

    assert embed(("a", "drusen")) == embed(("a", "A fundus photograph of drusen"))
    with pytest.raises(ExportError, match="77 tokens"):
        embed(("a", "long " * 30))
    with pytest.raises(ExportError, match="`label` column"):
        embed(("", "drusen"))
    del state["text_model.projection_head_text.projection.weight"]
    torch.save(state, "cut.pth")
    with pytest.raises(
        ExportError, match=r"cut\.pth: it lacks 1 weights, such as text_model\.proj"
    ):
        load_recipe(recipe, "cut.pth")


def released_conch():
    """It has no decoder."""
    from conch.open_clip_custom import factory

    config = json.loads((factory.CFG_DIR / "conch_ViT-B-16.json").read_text())
    del config["custom_text"]
    state = factory.CoCa(**config).state_dict()
    return seeded({key: value for key, value in state.items() if "decoder" not in key})


@pytest.mark.parametrize("name", ["conch", "conch_fca"])
def test_conch_is_one_encoder_in_every_export_and_is_run_only_when_asked(name, monkeypatch):
    monkeypatch.syspath_prepend(HERE / "stand_ins")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT / 'python'}:{HERE / 'stand_ins'}")
    write_pictures("RGB")
    write_prompts()
    torch.save(released_conch(), "conch.bin")
    recipe = ("--recipe", RECIPES / f"{name}_recipe.py", "--weights", "conch.bin")
    write_folder(load_recipe(recipe[1], "conch.bin"), None, Path("encoder"), int8=False)
    refused(*EMBED, saying=["never runs its recipe unasked", "with its recipe", "'ill'"])
    again = ("encoder", *recipe, "--prompts", "prompts.csv")
    run("-m", "coverset.export", *again, program=sys.executable)
    assert_as_the_authors(name)


def test_a_part_that_a_recipe_leaves_random_is_alike_in_every_export():
    Path("recipe.py").write_text(
        "import torch\n"
        "from coverset.export import Padded, Recipe\n"
        "def load(): return Recipe(torch.nn.Linear(4, 4), Padded(4))\n"
    )
    assert len({load_recipe(Path("recipe.py"), None).weights_hash() for _ in range(2)}) == 1
