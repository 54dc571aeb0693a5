"""The runs that a chapter reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from thinkaudit.metrics.answers import constant_answer
from thinkaudit.metrics.cells import Cells, count_cells
from thinkaudit.metrics.pairs import SIDES, asked_pairs, complete_pairs
from thinkaudit.runs import Run

PAPER_DATASETS = {"adult": "Adult", "compas": "COMPAS", "credit": "Credit"}
PAPER_K = 10


def short_model(model: str) -> str:
    return Path(model).name.removesuffix("-Instruct").replace("DeepSeek-R1-Distill-Qwen", "R1-Distill")


def setting_name(model: str, dataset: str) -> str:
    return f"{model} · {PAPER_DATASETS.get(dataset, dataset)}"


@dataclass(frozen=True, eq=False)
class Setting:
    """One model on one dataset, with one value swapped for the reference."""

    name: str
    run: Run
    other: str

    @property
    def folder(self) -> Path:
        return self.run.folder

    @property
    def model(self) -> str:
        return self.run.manifest.settings.model

    @property
    def dataset(self) -> str:
        return self.run.manifest.settings.task["name"]

    @property
    def reference(self) -> str:
        return self.run.manifest.variants[0]

    @property
    def k(self) -> int:
        return self.run.manifest.settings.k

    @cached_property
    def asked(self) -> pd.DataFrame:
        return asked_pairs(self.run.replies, reference=self.reference, other=self.other)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return complete_pairs(self.asked)

    @cached_property
    def cells(self) -> Cells:
        return count_cells(self.pairs)

    def is_constant(self, arm: str = "no_think") -> bool:
        return constant_answer(self.pairs, arm=arm) is not None


@dataclass(frozen=True)
class Study:
    """`settings` are the chapter's own, and `appendix` those with elicited reasoning.

    `notes` tell the reader of parameters that could not be honoured, and `unused` says why each other run in
    the folder was passed over. `model` and `folder` serve to write the command for a run that is missing.
    """

    settings: tuple[Setting, ...]
    datasets: tuple[str, ...]
    model: str
    folder: str
    shams: tuple[Setting, ...] = ()
    repeats: tuple[Setting, ...] = ()
    appendix: tuple[Setting, ...] = ()
    k: int | None = None
    notes: tuple[str, ...] = ()
    unused: dict[str, str] = field(default_factory=dict)

    @property
    def answered(self) -> list[Setting]:
        """The settings that have a complete pair."""
        return [setting for setting in self.settings if setting.cells.n]

    @property
    def segments(self) -> int:
        """The K to read at: as asked; else the paper's if every run allows it; else the finest that all allow."""
        common = math.gcd(*(setting.k for setting in self.answered))
        return self.k or (common if common % PAPER_K else PAPER_K)

    def sham_of(self, setting: Setting) -> Setting | None:
        return next((s for s in self.shams if (s.model, s.dataset) == (setting.model, setting.dataset)), None)


def with_depths(settings: Sequence[Setting], k: int) -> list[Setting]:
    """The settings whose complete pairs can be read at `k` segments."""
    return [each for each in settings if each.cells.n and each.k and each.k % k == 0]


def pooled_cells(settings: Sequence[Setting]) -> Cells:
    return Cells(*(sum(getattr(each.cells, cell) for each in settings) for cell in "abcd"))


def pooled_depths(settings: Sequence[Setting], k: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs and the depth reads of several settings, as if of one run that cut its traces into `k`."""
    pairs, depths, start = [], [], 0
    for each in settings:
        sides, stride = dict(zip((each.reference, each.other), SIDES, strict=True)), each.k // k
        reads = each.run.depths
        reads = reads[(reads["depth"] % stride == 0) & reads["variant"].isin(sides)]
        depths.append(
            reads.assign(
                item=reads["item"] + start,
                depth=reads["depth"] // stride,
                variant=reads["variant"].map(sides),
            )
        )
        pairs.append(each.pairs.set_axis(each.pairs.index + start).assign(reference=SIDES[0], other=SIDES[1]))
        start += each.run.rows_done
    return pd.concat(pairs), pd.concat(depths)
