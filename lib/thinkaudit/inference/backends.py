"""Opening a backend by name. Each is imported only when asked for, since their dependencies are heavy."""

from importlib import import_module
from inspect import signature
from typing import Any

from thinkaudit.errors import AuditError
from thinkaudit.inference.protocol import Backend

# name: module, class, and the extra that installs what it needs
BACKENDS = {
    "transformers": ("local.backend", "TransformersBackend", "transformers"),
}


def open_backend(name: str, model: str, **options: Any) -> Backend:
    """The named backend for `model`. An option that it does not have is refused, never ignored."""
    if name not in BACKENDS:
        raise AuditError(f"The backend {name!r} is not one of: {', '.join(BACKENDS)}.")
    module, class_name, extra = BACKENDS[name]
    try:
        backend = getattr(import_module(f"thinkaudit.inference.{module}"), class_name)
    except ModuleNotFoundError as error:
        raise AuditError(
            f"The {name} backend needs {error.name}, which is not installed. In thinkaudit's folder, run: "
            f'pip install -c constraints.txt ".[{extra}]"'
        ) from error
    known = [option for option in signature(backend).parameters if option != "model"]
    if unknown := sorted(set(options) - set(known)):
        raise AuditError(
            f"The {name} backend has no option {', '.join(unknown)}. It has: {', '.join(known)}."
        )
    return backend(model, **options)
