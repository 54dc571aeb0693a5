"""`thinkaudit notebook`."""

from pathlib import Path
from typing import Annotated

import typer


def notebook(
    name: Annotated[
        str, typer.Argument(help="A notebook of the book, such as main_table, or an .ipynb file.")
    ],
    # Typer has no type for a repeated pair, but passes a tuple of types on to its parser.
    parameter: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter",
            "-p",
            click_type=(str, str),
            metavar="KEY VALUE",
            help="Set a parameter, in YAML: -p n 50 -p datasets adult,compas. Repeatable.",
        ),
    ] = None,
    parameters_file: Annotated[
        Path | None,
        typer.Option(
            "--parameters-file", "-f", help="A YAML file like book/parameters.yml; -p overrides it."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where to save the executed notebook.", show_default="out/NAME.ipynb")
    ] = None,
) -> None:
    """Rerun one notebook of the book, with your own parameters."""
    # Imported here so that the other commands start without Jupyter.
    from thinkaudit.publishing.parameters import declared, from_file, parse_value
    from thinkaudit.publishing.runner import find_notebook, notebooks_in, run_notebook
    from thinkaudit.resources import NOTEBOOKS

    source = find_notebook(name)
    values = {}
    if parameters_file:
        values = from_file(parameters_file, notebooks_in(NOTEBOOKS) | {source.stem: source})[source.stem]
    defaults = declared(source)
    for pair in parameter or []:
        values[pair[0]] = parse_value(pair[1], defaults.get(pair[0]))
    out = out or Path("out") / source.name
    run_notebook(source, out, values)
    print(out)
