"""Running notebooks and building the book. Only the `extension` module needs the `book` extra."""

from thinkaudit.publishing.authoring import begin, uses_runs
from thinkaudit.publishing.selection import choose_runs

__all__ = ["begin", "choose_runs", "uses_runs"]
