"""The manual's commands that need PyTorch, on tiny models under the names that it uses."""

import json
import sys
from pathlib import Path

import pytest
import timm
from command_line import ROOT, run
from hub import COMMIT
from manual import PAGES, examples_of
from safetensors.torch import save_file
from samples import write_class_folders
from test_export import save_tiny, write_prompts

from coverset.export import __main__ as exporter

COMMANDS = {
    page: [x.words for x in examples_of(page) if x.language == "sh" and x.needs_pytorch]
    for page in PAGES
}


def save_tiny_resnet(folder):
    model = timm.create_model("test_resnet", num_classes=0)
    Path(folder).mkdir(parents=True)
    config = {"architecture": "test_resnet", "pretrained_cfg": {"input_size": [3, 32, 32]}}
    Path(folder, "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), f"{folder}/model.safetensors")


def cache_tiny_siglip(monkeypatch):
    """As if the default encoder had been downloaded."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(Path("hub").resolve()))
    folder = Path("hub/models--google--siglip-base-patch16-224")
    save_tiny("siglip", folder / "snapshots" / COMMIT)
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text(COMMIT)


@pytest.mark.parametrize("page", [page for page in PAGES if COMMANDS[page]])
def test_the_commands_run(page, monkeypatch):
    Path("examples").symlink_to(ROOT / "examples")
    Path("my_recipe.py").touch()
    cache_tiny_siglip(monkeypatch)
    save_tiny("clip", "my-clip-folder")
    save_tiny_resnet("timm/resnet18.a1_in1k")  # A folder of that name is read in the hub's place.
    write_class_folders("labelled")
    write_prompts()
    Path("more.csv").write_text("label,prompt\nmel,a dark spot\n")

    for words in COMMANDS[page]:
        if words[0] == "coverset":
            run(*words[1:])
        else:
            # In this process, which has PyTorch loaded already.
            assert words[0] == "coverset-export"
            monkeypatch.setattr(sys, "argv", words)
            arguments = exporter.parse()
            if arguments.recipe:
                # test_loaders.py and test_paper_models.py export these, which takes a while.
                assert arguments.recipe.exists()
                continue
            exporter.run(arguments)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()
