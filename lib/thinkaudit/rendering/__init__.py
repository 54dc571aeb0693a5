"""From a table to prompts that differ only in a protected attribute."""

from thinkaudit.rendering.loading import load_task
from thinkaudit.rendering.profiles import Profiles
from thinkaudit.rendering.task import Task

__all__ = ["Profiles", "Task", "load_task"]
