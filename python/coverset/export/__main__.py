"""The coverset-export command."""

import argparse
import json
import logging
import sys
import warnings
from pathlib import Path

from coverset.export import ExportError
from coverset.export.prompts import read_prompts, write_embeddings

EXAMPLES = """examples:
  coverset-export google/siglip-base-patch16-224 -o siglip/
  coverset-export my-model/ -o encoder/ --prompts prompts.csv
  coverset-export encoder/ --prompts more-prompts.csv
"""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="coverset-export",
        description="Write a SigLIP, CLIP, ViT or DINOv2 model as an encoder folder for coverset.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a hub name or a transformers folder; or an encoder folder, to add prompts to",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="where to write")
    parser.add_argument(
        "--prompts",
        type=Path,
        metavar="FILE",
        help="a CSV of label,prompt rows, embedded now so that using them needs no PyTorch",
    )
    arguments = parser.parse_args()
    arguments.exported = (Path(arguments.model) / "encoder.json").is_file()
    if arguments.exported and not arguments.prompts:
        parser.error(f"{arguments.model} is an encoder folder already")
    if not arguments.exported and not arguments.output:
        parser.error("the following arguments are required: -o/--output")
    return arguments


def run(arguments: argparse.Namespace) -> None:
    prompts = read_prompts(arguments.prompts) if arguments.prompts else []
    output = arguments.output or Path(arguments.model)
    if not arguments.exported and output.exists() and any(output.iterdir()):
        raise ExportError(f"{output}: it is not empty; give a new folder")
    if sys.stderr.isatty():
        task = "Embedding prompts with" if arguments.exported else "Exporting"
        print(f"{task} {arguments.model}. This happens once.", file=sys.stderr)

    # PyTorch takes seconds to import, which --help and the checks above need not wait for.
    from coverset.export.folder import write_folder
    from coverset.export.model import Model

    if not arguments.exported:
        write_folder(Model(arguments.model), prompts, output)
        return
    description = json.loads((Path(arguments.model) / "encoder.json").read_text("utf-8"))
    model = Model(description["source"])
    if model.weights_hash() != description["weights"]:
        raise ExportError(
            f"{model.source}: its weights have changed since {arguments.model} was exported, "
            "so its prompts would not match those features"
        )
    write_embeddings(prompts, model.embed_texts(prompts), output)


def main() -> int:
    arguments = parse()
    # The libraries warn about much that is harmless here. What matters is checked outright.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        run(arguments)
    except (ExportError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
