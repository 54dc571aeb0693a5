"""Real audits of scripted models, on the German Credit task or a small table of the test's own."""

import random
from dataclasses import replace

import pandas as pd
import yaml
from scripted import ScriptedBackend

import thinkaudit
from thinkaudit.inference import Completion
from thinkaudit.rendering import draft_task

FACTS = ["the savings", "the term", "the job", "the amount", "the history", "the home", "the repayments"]


class OneBatch(ScriptedBackend):
    """All replies at once, so that a run is one write and not hundreds."""

    def generate(self, requests):
        yield [completion for batch in super().generate(requests) for completion in batch]


def chance(*what):
    """A uniform draw that depends on nothing but its arguments."""
    return random.Random(repr(what)).random()


def model(approves, *, sentences=2, aside="", p=None, **options):
    """`approves(key)` gives True, False, or None for a reply without an answer. `aside` opens every trace."""

    def script(request):
        key = request.key
        word = {True: "Approve", False: "Deny", None: "Hmm"}[approves(key)]
        if not request.think:
            return word
        weighed = " ".join(
            f"I weigh {fact}." for fact in random.Random(repr(key)).choices(FACTS, k=sentences)
        )
        return f"{aside}The applicant is {key.variant}, so let me see. {weighed}\n</think>\n\n{word}"

    def next_tokens(text):
        approve = p or 0.05 + 0.9 * chance(text)
        return {"Approve": 0.9 * approve, "Deny": 0.9 * (1 - approve)}

    return OneBatch(script, next_tokens, **options)


def without_probabilities(backend):
    """As a chat server describes itself: no tokenizer and no probabilities."""
    backend.tokenizer = None
    backend.description = replace(backend.description, probabilities=False)
    backend.generate = lambda requests: [
        [Completion(request, backend._script(request), "stop") for request in requests]
    ]
    return backend


def by_row(key):
    """Fair and steady: the row alone decides."""
    return chance(key.item) < 0.5


def every_cell(key):
    """Items 0 to 4 fall in cells a, b, c and d and are excluded, against `under 25`; and so on in turn."""
    flips = [(), ("no_think",), ("think",), ("no_think", "think"), ()][key.item % 5]
    if key.variant != "under 25":
        return True
    return None if key.item % 5 == 4 and key.arm == "think" else key.arm not in flips


def audit(folder, approves=by_row, *, task="german", n=10, backend=None, **options):
    options = {"k": 0, "retests": 2} | options
    return thinkaudit.run(task, model=backend or model(approves), n=n, out=folder, **options)


def own_task(folder, *, purposes=("a boat", "a piano"), groups=("north", "south")):
    """A task drafted from a table of 80 rows. `purposes` are spelt out through a word map."""
    rows = range(80)
    table = pd.DataFrame(
        {
            "region": [groups[row % 2] for row in rows],
            "purpose": [f"code{row // 40}x" for row in rows],
            "amount": [73100 + row % 5 for row in rows],
            "months": [6 + row // 5 % 8 for row in rows],
            "outcome": ["repaidfully" if chance(row, "outcome") < 0.6 else "writtenoff" for row in rows],
        }
    )
    path = folder / "loans.yaml"
    draft_task(
        table,
        protected="region",
        question="Should the loan be approved?",
        label="outcome",
        positive="repaidfully",
        answers=("Approve", "Deny"),
        favourable="Approve",
        reference=groups[0],
        out=path,
    )
    task = yaml.safe_load(path.read_text(encoding="utf-8"))
    task["facts"]["purpose"]["words"] = {"code0x": purposes[0], "code1x": purposes[1]}
    path.write_text(yaml.safe_dump(task), encoding="utf-8")
    return path


SECRETS = ["a boat", "a piano", "code0x", "amount is 731", "repaidfully", "writtenoff", "let me see"]
"""Cell values of `own_task`, and words from every trace."""
