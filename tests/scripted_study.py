"""Folders of runs from a scripted model, to exercise the book. No real model ever gave these answers."""

import random
import re

import numpy as np
from scripted import ScriptedBackend

import thinkaudit
from thinkaudit.rendering import load_task

NATIVE, ELICITED = "test/scripted-qwen3", "test/scripted-smollm2"
_SWAPPED = re.compile(r"\b(an?|(fe)?male|s?he|his|her|him|(non-)?white|Tuesday|Thursday)\b", re.IGNORECASE)


def _score(prompt, think, noise):
    """The row decides most of it, and the exact words the rest."""
    profile = prompt.split("\n\n")[1]
    row = random.Random(_SWAPPED.sub("", profile)).gauss(0, 1)
    return row + random.Random(f"{profile}{think}").gauss(0.3 * think, noise * (1 if think else 0.15))


class _Model(ScriptedBackend):
    def __init__(self, model, words, noise, shift, lost):
        super().__init__(self._reply, model=model)
        self._words = words
        self._native, self._noise, self._shift, self._lost = "qwen3" in model, noise, shift, lost

    def _lean(self, request):
        return _score(request.prompt, request.think, self._noise) + self._shift

    def _reply(self, request):
        word = self._words[self._lean(request) <= 0]
        if not request.think:
            return word
        trace = "This is a scripted trace. " + "Let me weigh the facts of this case once more. " * 3
        if random.Random(request.prompt).random() < self._lost:
            return trace * 9
        return f"{trace}\n</think>\n\n{word}" if self._native else f"{trace}\nAnswer: {word}"

    def read(self, probes, token_ids):
        is_yes = np.array(
            [self._words[0].lower() in self.tokenizer.decode([token]).lower() for token in token_ids]
        )
        reads = []
        for completion, cuts in probes:
            request = completion.request
            depth = np.linspace(0, 1, len(cuts))[:, None] ** 2 if len(cuts) > 1 else np.ones((1, 1))
            start = _score(request.prompt, False, self._noise) + self._shift
            logit = (1 - depth) * start + depth * self._lean(request) * (14 if request.think else 2)
            reads.append(-np.logaddexp(0, np.where(is_yes, -logit, logit)) - np.log(len(token_ids) / 2))
        return reads


def record(folder, task="adult", *, model=NATIVE, n=8, noise=0.3, shift=0.0, lost=0.0, **options):
    """`shift` moves every answer towards Yes, and `lost` is the share of traces that run past the limit."""
    options = {"k": 20, "max_think_tokens": 100} | options
    answers = load_task(task).answers
    return thinkaudit.run(
        task, model=_Model(model, (answers.yes, answers.no), noise, shift, lost), n=n, out=folder, **options
    )
