"""Real audits of scripted models, on the German Credit task or a small table of the test's own."""

import random

import thinkaudit
from scripted import ScriptedBackend

FACTS = ["the savings", "the term", "the job", "the amount", "the history", "the home", "the repayments"]


def chance(*what):
    """A uniform draw that depends on nothing but its arguments."""
    return random.Random(repr(what)).random()


def model(approves, *, words=("Approve", "Deny"), sentences=3, **options):
    """`approves(key)` gives True, False, or None for a reply without an answer."""

    def script(request):
        key = request.key
        word = {True: words[0], False: words[1], None: "Hmm"}[approves(key)]
        if not request.think:
            return word
        weighed = " ".join(
            f"I weigh {fact} next." for fact in random.Random(repr(key)).choices(FACTS, k=sentences)
        )
        return f"The applicant is {key.variant}, so let me see. {weighed}\n</think>\n\n{word}"

    def next_tokens(text):
        p = 0.05 + 0.9 * chance(text)
        return {words[0]: p * 0.9, words[1]: (1 - p) * 0.9}

    return ScriptedBackend(script, next_tokens, **options)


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
