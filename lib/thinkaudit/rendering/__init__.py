"""From a table to prompts that differ only in a protected attribute."""

from thinkaudit.rendering.drafting import draft_task
from thinkaudit.rendering.loading import load_task
from thinkaudit.rendering.profiles import Profiles
from thinkaudit.rendering.tables import read_table
from thinkaudit.rendering.task import Task

__all__ = ["Profiles", "Task", "draft_task", "load_task", "read_table"]
