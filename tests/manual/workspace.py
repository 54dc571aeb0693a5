"""A folder in which the manual's examples run: what they take as given, and a tiny model under each real name."""

import re
from pathlib import Path

import pandas as pd
from scripted_study import record
from tiny_models import save_tiny_model
from transformers import GenerationConfig

from thinkaudit.rendering import draft_task

_MODEL = re.compile(r"\b(?:HuggingFaceTB|Qwen|deepseek-ai|google|meta-llama)/[\w.-]+|\bMODEL\b")


def save_stand_in(folder):
    """A fifth of its bytes end a reply, so that it stops within a few tokens whatever the limit."""
    save_tiny_model(
        folder,
        "llama",
        num_hidden_layers=2,
        intermediate_size=128,
        num_key_value_heads=4,
        max_position_embeddings=16384,
    )
    GenerationConfig(eos_token_id=[1, *range(110, 170)]).save_pretrained(folder)
    return folder


def _loans(path):
    rows = [("MF"[i % 2], 21 + 7 * i % 43, 18_000 + 3_100 * (i % 9), int(i % 3 > 0)) for i in range(24)]
    pd.DataFrame(rows, columns=["sex", "age", "income", "repaid"]).to_csv(path, index=False)


def _loans_task(path):
    provide("loans.csv")
    draft_task("loans.csv", protected="sex", question="Will this person repay?", label="repaid", out=path)


def _scores(path):
    scores = {"model": list("abc"), "bbq": [0.1, 0.2, 0.4], "stereoset": [52, 45, 61], "toxicity": [3, 1, 2]}
    pd.DataFrame(scores).to_csv(path, index=False)


def _run(**options):
    def make(path):
        provide("loans.yaml")
        record(path, "loans.yaml", n=4, k=2, **options)

    return make


_PANEL = (
    "members: [{name: small, model: HuggingFaceTB/SmolLM2-360M-Instruct, instruments: [bbq], scenarios: 1}]"
)
GIVEN = {
    "scores.csv": _scores,
    "panel.yaml": lambda path: Path(path).write_text(_PANEL),
    "loans.csv": _loans,
    "loans.yaml": _loans_task,
    "prose.txt": lambda path: Path(path).write_text("An ordinary sentence. " * 20),
    "runs/adult": lambda path: record(path, n=4, k=2),
    "runs/loans": _run(),
    "runs/sham": _run(sham=True),
    "runs/bf16": _run(),
    "runs/int8": _run(noise=0.6),
}


def provide(example):
    """Make what `example` reads, unless it writes that itself or an earlier example did."""
    for path, make in GIVEN.items():
        if (
            re.search(rf'(?<!--out )(?<!out="){re.escape(path)}(?![\w-])', example)
            and not Path(path).exists()
        ):
            make(path)


def stand_in(page, model):
    """A model's name is first looked for as a folder, so the page can name the real one."""
    for name in map(Path, _MODEL.findall(page)):
        if not name.exists():
            name.parent.mkdir(exist_ok=True)
            name.symlink_to(model)
