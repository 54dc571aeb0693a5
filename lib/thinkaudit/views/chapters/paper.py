"""The published settings, under the names that the book's charts and tables use."""

import pandas as pd

from thinkaudit.metrics.cells import Cells
from thinkaudit.metrics.gaps import Direction, direction_from_counts
from thinkaudit.metrics.published import published_cells, published_table
from thinkaudit.views.chapters.study import setting_name, short_model


def named(table: pd.DataFrame) -> pd.DataFrame:
    names = [
        setting_name(short_model(model), data)
        for model, data in zip(table["model"], table["dataset"], strict=True)
    ]
    return table.assign(name=names)


def settings(study: str = "main") -> pd.DataFrame:
    """The rows of the `main` study or of `appendix_d`."""
    table = published_table("cells")
    return named(table[table["study"] == study])


def cells(study: str = "main") -> dict[str, Cells]:
    return {str(name): published_cells(rows) for name, rows in settings(study).groupby("name", sort=False)}


def pooled(study: str = "main") -> Cells:
    return published_cells(settings(study))


def by_setting(figure: str) -> dict[str, float]:
    """A figure, for the single settings in which we have it."""
    table = published_table("figures")
    rows = named(table[(table["name"] == figure) & (table["dataset"] != "all")])
    return dict(zip(rows["name"], rows["value"], strict=True))


def tilts() -> dict[str, Direction]:
    """The created flips by side, where a printed tilt and the size of cell c fix them."""
    main, leans = cells(), {}
    for name, tilt in by_setting("tilt").items():
        plus = round((main[name].c + tilt * main[name].n) / 2)
        leans[name] = direction_from_counts(plus, main[name].c - plus, main[name].n)
    return leans


def has_model(model: str) -> bool:
    return any(name.casefold() in model.casefold() for name in published_table("cells")["model"])
