"""The fenced blocks of the README and the manual. The architecture page describes the comments that mark them."""

import re
import shlex
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "book" / "manual").glob("*.md"))]
SHELLS = ("bash", "sh", "shell", "console")
_MARK = re.compile(r"<!-- (not run|tested with|saved as): (.+) -->")


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    source: str
    marks: dict[str, str]

    @property
    def commands(self):
        """The words of each command of a shell block, without any variables that are set in front of it."""
        lines = self.source.replace("\\\n", " ").splitlines() if self.language in SHELLS else []
        words = (shlex.split(line, comments=True) for line in lines)
        return [list(dropwhile(re.compile(r"\w+=").match, each)) for each in words if each]


def examples(page):
    found, marks = [], {}
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            found.append(Example(f"{page.name}:{token.map[0] + 1}", token.info, token.content, marks))
        marks = marks | dict(_MARK.findall(token.content)) if token.type == "html_block" else {}
    return found
