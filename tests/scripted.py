"""A backend whose replies are written by the test."""

import re
import zlib

import numpy as np

from thinkaudit.inference import Completion, Description

CONTROL = ["<s>", "<|im_start|>", "<|im_end|>", "<|endoftext|>", "<think>", "</think>"]


class WordTokenizer:
    """Words keep their leading space, as in a real vocabulary. Ids do not depend on what was seen before."""

    def __init__(self, control=CONTROL):
        self._pattern = re.compile("|".join([*map(re.escape, control), r" ?\w+", r"\n+", "."]), re.DOTALL)
        self._pieces = {}

    def encode(self, text):
        return [self._id(piece) for piece in self._pattern.findall(text)]

    def decode(self, ids):
        return "".join(self._pieces[token] for token in ids)

    def template(self, message):
        return None

    def _id(self, piece):
        token = zlib.crc32(piece.encode()) >> 1
        self._pieces[token] = piece
        return token


class ScriptedBackend:
    """`script(request)` gives a reply's text; `next_tokens(text so far)` the probabilities of tokens after it."""

    def __init__(self, script, next_tokens=None, *, model="scripted-qwen3", context=None):
        self.tokenizer = WordTokenizer()
        self.description = Description("scripted", model, context=context)
        self.requests = []
        self._script = script
        self._next_tokens = next_tokens or (lambda _: {"Yes": 0.6, " No": 0.2})

    def generate(self, requests):
        for request in requests:
            self.requests.append(request)
            ids = tuple(self.tokenizer.encode(self._script(request)))
            finish = "length" if len(ids) >= request.max_tokens else "stop"
            ids = ids[: request.max_tokens]
            yield [Completion(request, self.tokenizer.decode(ids), finish, ids)]

    def read(self, probes, token_ids):
        def logprobs(completion, cut):
            seen = completion.request.prompt_ids + completion.token_ids[: cut.keep] + cut.suffix
            chances = self._next_tokens(self.tokenizer.decode(seen))
            return np.log([chances.get(self.tokenizer.decode([token]), 1e-15) for token in token_ids])

        return [np.array([logprobs(completion, cut) for cut in cuts]) for completion, cuts in probes]


def saying(request, yes):
    """A well-formed reply in the request's arm."""
    word = "Yes" if yes else "No"
    return f"Let me weigh the facts of this case.\n</think>\n\n{word}" if request.think else word


def always_no(request):
    return saying(request, False)
