"""Running notebooks and building the book. Only the `extension` module needs the `book` extra."""

from thinkaudit.publishing.authoring import begin, uses_runs

__all__ = ["begin", "uses_runs"]
