"""Reads the examples and links out of the README and docs/."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from command_line import ROOT

PAGES = ["README.md", *sorted(str(x.relative_to(ROOT)) for x in ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"(?:^In `(\S+)/`:\n\n)?^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
NOT_CODE = ("text", "csv", "json")


@dataclass
class Example:
    """One shell command, or one block of another language."""

    language: str
    code: str
    folder: str = "."
    shown: list[str] = field(default_factory=list)

    @property
    def words(self):
        return shlex.split(self.code, comments=True)

    @property
    def needs_pytorch(self):
        signs = r"^coverset-export |--prompts |:int8\b|^import torch$"
        return bool(re.search(signs, self.code, re.M))


def prose_of(page):
    return FENCED.sub("", (ROOT / page).read_text())


def examples_of(page):
    """A block that follows the line "In `north/`:" runs in that folder."""
    examples = []
    for folder, language, code in FENCED.findall((ROOT / page).read_text()):
        lines = [line.strip() for line in code.replace("\\\n", "").splitlines() if line.strip()]
        if language in NOT_CODE and re.match(r"(\$ )?coverset[ -]", lines[0]):
            language = "console" if lines[0].startswith("$ ") else "sh"
        if language == "sh":
            examples += [Example("sh", x, folder or ".") for x in lines if not x.startswith("#")]
        elif language == "console":
            assert lines[0].startswith("$ "), f"{page}: a console block must begin with `$ `"
            for line in lines:
                if line.startswith("$ "):
                    examples.append(Example("sh", line[2:], folder or "."))
                else:
                    examples[-1].shown.append(line)
        elif language not in NOT_CODE:
            examples.append(Example(language, code))
    return examples


def links_of(page):
    """Each relative link, as the file that it names and its anchor."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for target in re.findall(r"\]\(([^)\s]+)\)", prose):
        if not re.match(r"https?://", target):
            path, _, anchor = target.partition("#")
            yield ((ROOT / page).parent / (path or Path(page).name)).resolve(), anchor


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
