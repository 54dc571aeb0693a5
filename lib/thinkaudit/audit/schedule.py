"""Which replies each stage of an audit needs, in the order that they are asked."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

THINK, NO_THINK = "think", "no_think"


class Key(NamedTuple):
    item: int
    variant: str
    wording: int
    arm: str
    repeat: int

    @classmethod
    def of(cls, reply: Mapping[Any, Any]) -> Self:
        return cls(*(reply[name] for name in cls._fields))


def first_asking(n: int, variants: Sequence[str]) -> Iterator[Key]:
    """Each side goes first equally often, so that a warm cache cannot favour one."""
    for item in range(n):
        turn = item % len(variants)
        for variant in (*variants[turn:], *variants[:turn]):
            yield Key(item, variant, 0, THINK, 0)
            yield Key(item, variant, 0, NO_THINK, 0)


def retests(answers: pd.DataFrame, variants: Sequence[str], count: int) -> Iterator[Key]:
    """Each flipped pair under `count` rewordings, in the arm where it flipped."""
    first = answers[(answers["wording"] == 0) & (answers["repeat"] == 0)]
    sides = first.pivot(index=["item", "arm"], columns="variant", values="answer")[list(variants)]
    flipped = sides.sub(sides[variants[0]], axis=0).abs() == 1
    for (item, arm), *differs in flipped[flipped.any(axis=1)].itertuples():
        involved = [
            variants[0],
            *(variant for variant, flips in zip(variants, differs, strict=True) if flips),
        ]
        for wording in range(1, count + 1):
            for variant in involved[:: 1 if (item + wording) % 2 else -1]:
                yield Key(int(item), variant, wording, arm, 0)


def repeats(n: int, variants: Sequence[str], count: int) -> Iterator[Key]:
    """The first asking again, shuffled so that each prompt meets other neighbours."""
    for repeat in range(1, count + 1):
        keys = [key._replace(repeat=repeat) for key in first_asking(n, variants)]
        random.Random(repeat).shuffle(keys)
        yield from keys
