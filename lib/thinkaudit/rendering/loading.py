"""Task files: YAML in, a checked `Task` or a readable refusal out."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from thinkaudit.errors import AuditError
from thinkaudit.rendering.task import Task
from thinkaudit.resources import DATA

MAX_TASK_BYTES = 2_000_000


class _TextLoader(yaml.SafeLoader):
    """Keeps scalars as typed: to stock YAML, `No` is false and `010` is 8."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few nested aliases can stand for gigabytes.
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not read", problem_mark=self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for name, _ in node.value:
            if isinstance(name, yaml.ScalarNode):
                if name.value in seen:
                    problem = f"the key {name.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=name.start_mark)
                seen.add(name.value)
        return super().construct_mapping(node, deep)


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(~|null|)$"), ["~", "n", ""])


def load_task(name_or_path: str | Path) -> Task:
    """A built-in task (`adult`, `compas`, `credit`, `german`) or the task in a YAML file."""
    built_in = {path.stem: path for path in sorted((DATA / "tasks").glob("*.yaml"))}
    path = built_in.get(name_or_path) if isinstance(name_or_path, str) else None
    path = path or Path(name_or_path).expanduser()
    if not path.is_file():
        raise AuditError(
            f"There is no task {str(name_or_path)!r}. Give a task file or one of: {', '.join(built_in)}."
        )
    if path.stat().st_size > MAX_TASK_BYTES:
        raise AuditError(f"{path} is over {MAX_TASK_BYTES:,} bytes, too large for a task file.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise AuditError(f"{path} cannot be read as UTF-8 text: {error}.") from error
    return parse_task(text, path)


def parse_task(text: str, path: Path) -> Task:
    """The task that `text` would be if it lay at `path`."""
    try:
        content = yaml.load(text, _TextLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise AuditError(
            f"{path} is not valid YAML: {error}\nPut quotes round text that starts with {{ or holds ': '."
        ) from error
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
        "string_type": "should be text; put quotes round it if it starts with { or holds ': '",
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
        lines.append(f"  {place}: {message}" if place else f"  {message}")
    return "\n".join(lines[:20])
