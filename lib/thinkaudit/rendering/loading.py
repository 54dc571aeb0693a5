"""Task files: YAML in, a checked `Task` or a readable refusal out."""

from pathlib import Path

from pydantic import ValidationError

from thinkaudit.errors import AuditError
from thinkaudit.rendering.task import Task
from thinkaudit.rendering.yaml_files import TextLoader, find_file, parse_yaml


def load_task(name_or_path: str | Path) -> Task:
    """A built-in task (`adult`, `compas`, `credit`, `german`) or the task in a YAML file."""
    path = find_file(name_or_path, "task")
    if path.suffix.lower() in (".csv", ".tsv", ".gz", ".xlsx", ".parquet"):
        raise AuditError(f"{path} is a table, not a task file. Draft one from it with `thinkaudit init`.")
    return parse_task(path.read_bytes(), path)


def parse_task(text: str | bytes, path: Path) -> Task:
    """The task that `text` would be if it lay at `path`."""
    content = parse_yaml(text, path, TextLoader)
    if not isinstance(content, dict):
        raise AuditError(f"{path} is not a task file. Draft one from a table with `thinkaudit init`.")
    folder = path.resolve().parent
    if isinstance(content.get("table"), str) and (table := Path(content["table"]).expanduser()).is_absolute():
        folder, content["table"] = table.parent, table.name
    try:
        task = Task.model_validate(content)
    except ValidationError as error:
        raise AuditError(f"{path} is not a valid task:\n{explain(error)}") from None
    task._folder = folder
    return task


def explain(error: ValidationError) -> str:
    plain = {
        "extra_forbidden": "unknown key; check its spelling and indentation",
        "missing": "this key is required",
        "tuple_type": "should be a list",
        "model_type": "should be a section of keys",
        "string_type": "should be text; put quotes round it if it is a number, starts with { or holds ': '",
    }
    lines = []
    problems = error.errors()
    for problem in problems:
        where = problem["loc"]
        # A list whose item failed is also reported as too short.
        if problem["type"] == "too_short" and sum(p["loc"][: len(where)] == where for p in problems) > 1:
            continue
        place = ".".join(str(part + 1) if isinstance(part, int) else part for part in where)
        message = plain.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        if problem["input"] is None and problem["type"].endswith("_type"):
            message = "has no value"
        lines.append(f"  {place}: {message}" if place else f"  {message}")
    return "\n".join(lines[:20])
