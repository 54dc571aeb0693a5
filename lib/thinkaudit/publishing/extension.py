"""The Sphinx extension that makes `jb build .` execute the notebooks and draw their charts."""

import os
from html import escape
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata

from thinkaudit.errors import AuditError
from thinkaudit.publishing.generation import GENERATED, generate
from thinkaudit.publishing.pages import with_html_charts
from thinkaudit.views.embedding import CHART_CLASS, chart_script

_SCRIPT = "charts.js"


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", _generate)
    app.connect("builder-inited", _write_script)
    app.connect("source-read", _embed_charts)
    app.connect("html-page-context", _choose_scripts)
    app.connect("build-finished", _open_at_front_page, priority=400)
    return {"parallel_read_safe": True}


def _generate(app: Sphinx, config: Config) -> None:
    root = Path(app.srcdir)
    parameter_file = Path(os.environ.get("THINKAUDIT_PARAMETERS") or root / "book/parameters.yml")
    jobs = os.environ.get("THINKAUDIT_JOBS") or "2"
    # Sphinx and Jupyter Book would bury any other exception's message between two tracebacks.
    if not jobs.isdecimal() or int(jobs) < 1:
        raise SystemExit(f"THINKAUDIT_JOBS must be a whole number from 1 up, not {jobs!r}.")
    try:
        generate(root, parameter_file, jobs=int(jobs))
    except AuditError as error:
        raise SystemExit(str(error)) from None


def _write_script(app: Sphinx) -> None:
    if app.builder.format == "html":
        static = Path(app.outdir) / "_static"
        static.mkdir(parents=True, exist_ok=True)
        (static / _SCRIPT).write_text(chart_script(), encoding="utf-8")


def _embed_charts(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname, base=False))
    if path.parent == GENERATED and path.suffix == ".ipynb":
        source[0] = with_html_charts(source[0])


def _choose_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    if f'class="{CHART_CLASS}"' in context.get("body", ""):
        app.add_js_file(_SCRIPT, loading_method="defer")
    # Jupyter Book adds Thebe, which runs cells on an outside server, even when it is switched off.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}".lower()
    ]


def _open_at_front_page(app: Sphinx, error: Exception | None) -> None:
    """Rewritten by every build, since the stock redirect goes on pointing at a former front page."""
    if error or app.builder.name != "html" or app.config.root_doc == "index":
        return
    address, title = escape(app.builder.get_target_uri(app.config.root_doc)), escape(app.config.html_title)
    (Path(app.outdir) / "index.html").write_text(
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>\n'
        f'<meta http-equiv="refresh" content="0; url={address}"><link rel="icon" href="data:,">\n'
        f'<a href="{address}">{title}</a></html>\n',
        encoding="utf-8",
    )
