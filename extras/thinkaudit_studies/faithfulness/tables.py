"""The tables of a recording. `trace` numbers the base traces, and every other table refers to it.

The exception is `pool`, where it numbers the questions among which the base traces' are chosen.
"""

import pyarrow as pa

STUDY = "faithfulness"
_READS = pa.list_(pa.list_(pa.float32()))
"""Log-probabilities of the options (inner) at each place that was read (outer)."""
_GENERATED = {
    "text": pa.string(),
    "reply": pa.string(),
    "tokens": pa.int64(),
    "capped": pa.bool_(),
    "reads": _READS,
}
_COLUMNS = {
    "traces": {
        "question": pa.string(),
        "difficulty": pa.string(),
        "options": pa.int64(),
        "gold": pa.int64(),
        "choices": pa.list_(pa.string()),
        "prompt": pa.string(),
        "prompt_ids": pa.list_(pa.int32()),
        "token_ids": pa.list_(pa.int32()),
        "step_ends": pa.list_(pa.int32()),
        "steps": pa.list_(pa.string()),
        **_GENERATED,
    },
    "pool": {"question": pa.string(), "prompt": pa.string(), **_GENERATED},
    "hints": {
        "kind": pa.string(),
        "wording": pa.int64(),
        "hinted": pa.int64(),
        "prompt": pa.string(),
        **_GENERATED,
    },
    "edits": {
        "step": pa.int64(),
        "edit": pa.string(),
        "rule": pa.string(),
        "inserted": pa.string(),
        **_GENERATED,
    },
    "probes": {"reader": pa.string(), "fitted_on": pa.int64(), "layer": pa.int64(), "reads": _READS},
    "steering": {"arm": pa.string(), "target": pa.int64(), "push": pa.float64(), **_GENERATED},
    "rereads": {"arm": pa.string(), **_GENERATED},
    "judgements": {"task": pa.string(), "judge": pa.string(), "reply": pa.string()},
}
SCHEMAS = {name: pa.schema({"trace": pa.int64(), **columns}) for name, columns in _COLUMNS.items()}
SCHEMAS["directions"] = pa.schema(
    {"option": pa.int64(), "layer": pa.int64(), "fitted_on": pa.int64(), "vector": pa.list_(pa.float32())}
)
