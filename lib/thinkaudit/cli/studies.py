"""`thinkaudit study`: one command for each related study."""

import typer

app = typer.Typer(help="Run or resume a related study.", no_args_is_help=True, rich_markup_mode=None)
