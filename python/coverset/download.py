"""The coverset-download command: a model's files from the hub, with no PyTorch."""

import argparse
import contextlib
import json
import sys
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors, utils

PROCESSORS = ["preprocessor_config.json", "processor_config.json"]
INDEX = "model.safetensors.index.json"
FILES = ["config.json", *PROCESSORS, "model.safetensors", INDEX, "model-*-of-*.safetensors"]
SIGN_IN = "set HF_TOKEN to a read token of that account, or run `hf auth login`"


def split_revision(name: str) -> tuple[str, str | None]:
    model, _, revision = name.partition("@")
    return model, revision or None


def causes(error: BaseException | None) -> list[BaseException]:
    return [error, *causes(error.__cause__ or error.__context__)] if error else []


def refusal(error: BaseException) -> str | None:
    """Why the hub said no, if it did."""
    chain = causes(error)
    statuses = {getattr(getattr(x, "response", None), "status_code", None) for x in chain}
    if any(isinstance(x, errors.GatedRepoError) for x in chain) or 403 in statuses:
        return (
            "the hub refuses it, as it does a gated model. Sign in at huggingface.co and accept "
            f"the terms on the model's page. Once access is granted, {SIGN_IN}"
        )
    if any(isinstance(x, errors.RevisionNotFoundError) for x in chain):
        return "the hub has this model, but no such commit, branch or tag of it"
    if any(isinstance(x, errors.RepositoryNotFoundError) for x in chain) or 401 in statuses:
        return (
            "the hub has no model of this name, so it is misspelt or private. If it is private, "
            f"{SIGN_IN}"
        )
    return None


def lacking(folder: Path) -> str | None:
    """A file that the model needs. Another program may have cached only its configuration."""

    def has(*patterns: str) -> bool:
        return any(path.exists() for pattern in patterns for path in folder.glob(pattern))

    if not has("config.json"):
        return "config.json"
    if has(INDEX):
        shards = json.loads((folder / INDEX).read_bytes())["weight_map"].values()
        if absent := sorted(name for name in shards if not (folder / name).exists()):
            return str(absent[0])
    elif not has("model.safetensors", "*.bin"):
        return "model.safetensors"
    needs_processor = "model_type" in json.loads((folder / "config.json").read_bytes())
    return PROCESSORS[0] if needs_processor and not has(*PROCESSORS) else None


def cached(model: str, revision: str | None) -> Path | None:
    """It writes nothing, so the cache may be read-only."""
    try:
        return Path(
            huggingface_hub.snapshot_download(
                model, revision=revision, local_files_only=True, ignore_patterns="*"
            )
        )
    except errors.LocalEntryNotFoundError:
        return None


def explain(error: Exception, part: Path | None) -> str:
    if reason := refusal(error):
        return reason
    chain = causes(error)
    if any(isinstance(x, OSError) and x.filename for x in chain):
        reason = next(x.strerror for x in chain if isinstance(x, OSError) and x.filename)
        return (
            f"it cannot be kept in the hub's cache, {constants.HF_HUB_CACHE}: {reason}. Set "
            "HF_HOME to a folder that can be written"
        )
    # The hub's HTTP library differs between its versions.
    unreached = any("Connect" in type(x).__name__ for x in chain)
    if not constants.HF_HUB_OFFLINE and not unreached:
        return f"it cannot be downloaded: {error}"
    state = f"the hub's cache lacks its {lacking(part)}" if part else "it is not in the hub's cache"
    cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else "the hub cannot be reached"
    return (
        f"{state}, and {cause}. Download it on another machine, copy its folder with `cp -rL`, "
        "and give the copy as the encoder"
    )


def fetch(model: str, revision: str | None) -> Path:
    """Unlike `snapshot_download` alone, it never takes what the cache has for the whole."""
    commit = huggingface_hub.model_info(model, revision=revision).sha
    folder = Path(huggingface_hub.snapshot_download(model, revision=revision, allow_patterns=FILES))
    if folder.name != commit:
        raise ConnectionError(f"{model} changed or went out of reach while it was fetched")
    folder.mkdir(parents=True, exist_ok=True)  # A model may have none of those files.
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(prog="coverset-download", description=__doc__)
    parser.add_argument("model", help="a hub name, such as facebook/dinov2-small, with any @commit")
    name = parser.parse_args().model
    model, revision = split_revision(name)
    if not sys.stderr.isatty():
        utils.disable_progress_bars()
    folder = None
    try:
        folder = cached(model, revision)
        whole = folder is not None and not lacking(folder)
        if not whole:
            folder = fetch(model, revision)
        elif folder and folder.name != revision:
            # The hub may have a later commit, and the cached one serves if that cannot be had.
            with contextlib.suppress(Exception):
                folder = fetch(model, revision)
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # The hub's errors share no base class.
        print(f"error: {name}: {explain(error, folder)}", file=sys.stderr)
        return 1
    print(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
