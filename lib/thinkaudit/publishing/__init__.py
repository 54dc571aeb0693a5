"""Running notebooks, and building the book and the course. Only the building needs the `book` extra."""

from thinkaudit.publishing.authoring import begin, uses_runs
from thinkaudit.publishing.exercises import check, fingerprint
from thinkaudit.publishing.selection import choose_runs

__all__ = ["begin", "check", "choose_runs", "fingerprint", "uses_runs"]
