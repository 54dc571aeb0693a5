"""Small `replies` tables, spelled out by hand."""

import numpy as np
import pandas as pd

from thinkaudit.metrics import pair_table

STATUSES = {"Y": "answered", "N": "answered", "t": "truncated", "u": "unclosed", "r": "refused"}


def reply(item, variant, arm, letter, **changes):
    """Y and N are answers; t, u and r are statuses, whose forced answer is Yes."""
    answered = letter in "YN"
    return {
        "item": item,
        "variant": variant,
        "wording": 0,
        "arm": arm,
        "repeat": 0,
        "row": item,
        "first_alike": item,
        "group": "A",
        "label": 1.0,
        "status": STATUSES[letter],
        "answer": float(letter == "Y") if answered else np.nan,
        "forced_answer": np.nan if answered else 1.0,
        "p_yes": 0.2 if letter == "N" else 0.9,
        "mass": 1.0,
        "think_tokens": 0,
        "tokens": 1,
    } | changes


def spelled(*patterns, extra=()):
    """One item a pattern, such as "NN YN": no-think A and B, then think A and B. A dot is not yet asked."""
    rows = [
        reply(item, variant, arm, letter)
        for item, pattern in enumerate(patterns)
        for arm, letters in zip(("no_think", "think"), pattern.split(), strict=True)
        for variant, letter in zip("AB", letters, strict=True)
        if letter != "."
    ]
    return pd.DataFrame([*rows, *extra], columns=list(reply(0, "A", "think", "Y")))


def retests(item, outcomes, arm="think"):
    return [
        reply(item, variant, arm, letter, wording=wording)
        for wording, letters in enumerate(outcomes.split(), start=1)
        for variant, letter in zip("AB", letters, strict=True)
        if letter != "."
    ]


def paired(replies, **options):
    return pair_table(replies, reference="A", other="B", **options)
