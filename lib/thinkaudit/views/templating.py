"""The Jinja templates of the viewer and the report. Every value that enters them is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from thinkaudit.views import summary_phrases, theme
from thinkaudit.views.viewer_marks import marked_html

TEMPLATES = Environment(
    loader=PackageLoader("thinkaudit.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(
    theme=theme, counted=summary_phrases.counted, marked=lambda pieces: Markup(marked_html(pieces))
)
