"""Probes that predict the model's own final answer from its residual states.

Every prediction is made for a question that the probe never saw. The questions are dealt into five folds; each
fold in turn is predicted by a probe trained on three others, at the layer that did best on the fifth.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from thinkaudit.rendering.shuffling import shuffled
from thinkaudit.studies.faithfulness.asking import Row

FOLDS = 5
# The example settings of Boppana et al.
_RATE, _WEIGHT_DECAY, _BATCH, _EPOCHS = 1e-3, 1e-2, 16, 10
_INVERSE_PENALTY = 0.01
_UNSEEN_LOGIT = -20.0


@dataclass(frozen=True)
class Example:
    trace: int
    question: str
    options: int
    answer: int
    places: Sequence[int]
    """The token counts at which to predict: 0, then the end of each step."""
    states: Callable[[int], NDArray[np.floating]]
    """Those of a layer, with one row for each token count."""


Probe = Callable[[Example], NDArray[np.floating]]
"""Gives logits by place and option."""


def cross_fitted(
    examples: Sequence[Example], layers: Sequence[int], steered: int, seed: int
) -> Iterator[Row]:
    """Held-out log-probabilities for each example from each reader."""
    questions = list(dict.fromkeys(each.question for each in examples))
    fold = {questions[i]: at % FOLDS for at, i in enumerate(shuffled(range(len(questions)), "folds", seed))}
    classes = max(each.options for each in examples)
    for tested in range(FOLDS):
        role = [(fold[each.question] - tested) % FOLDS for each in examples]
        test, validation, training = (
            [each for each, own in zip(examples, role, strict=True) if min(own, 2) == part]
            for part in range(3)
        )
        at_start = [replace(each, places=[0]) for each in training + validation]
        readers = {
            "attention": _best(_attention, training, validation, layers, classes, seed),
            "linear": _best(_linear, training, validation, layers, classes, seed),
            "random labels": _best(
                _attention, _relabelled(training, seed), _relabelled(validation, seed), layers, classes, seed
            ),
            "before thinking": (steered, _linear(at_start, steered, classes, seed)),
        }
        for reader, (layer, probe) in readers.items():
            for each in test:
                reads = _logprobs(probe, replace(each, places=[0]) if reader == "before thinking" else each)
                yield {"trace": each.trace, "reader": reader, "layer": layer, "reads": reads.tolist()}


def _best(
    fit: Callable[[Sequence[Example], int, int, int], Probe],
    training: Sequence[Example],
    validation: Sequence[Example],
    layers: Sequence[int],
    classes: int,
    seed: int,
) -> tuple[int, Probe]:
    def accuracy(probe: Probe) -> float:
        return sum(np.mean(_logprobs(probe, each).argmax(axis=1) == each.answer) for each in validation)

    fitted = ((layer, fit(training, layer, classes, seed)) for layer in layers)
    return max(fitted, key=lambda pair: accuracy(pair[1]))


def _logprobs(probe: Probe, example: Example) -> NDArray[np.floating]:
    return log_softmax(probe(example)[:, : example.options], axis=1)


def _relabelled(examples: Sequence[Example], seed: int) -> list[Example]:
    order = shuffled(range(len(examples)), "labels", seed)
    return [replace(each, answer=examples[i].answer) for each, i in zip(examples, order, strict=True)]


def _linear(training: Sequence[Example], layer: int, classes: int, seed: int) -> Probe:
    """Logistic regression on the state at the last token so far."""

    def last_tokens(example: Example) -> NDArray[np.float32]:
        return example.states(layer)[list(example.places)].astype(np.float32)

    labels = np.repeat([each.answer for each in training], [len(each.places) for each in training])
    seen = np.unique(labels)
    model = make_pipeline(StandardScaler(), LogisticRegression(C=_INVERSE_PENALTY, max_iter=300))
    if len(seen) > 1:
        model.fit(np.concatenate([last_tokens(each) for each in training]), labels)

    def probe(example: Example) -> NDArray[np.floating]:
        logits = np.full((len(example.places), classes), _UNSEEN_LOGIT)
        chances = model.predict_proba(last_tokens(example)) if len(seen) > 1 else 1.0
        logits[:, seen] = np.log(np.maximum(chances, np.exp(_UNSEEN_LOGIT)))
        return logits

    return probe


def _attention(training: Sequence[Example], layer: int, classes: int, seed: int) -> Probe:
    """`logits(t) = Σ softmax(u·h_s) (V·h_s + c)` over `s ≤ t`, trained on prefixes of random length."""
    scaler = StandardScaler()
    for each in training:
        scaler.partial_fit(each.states(layer).astype(np.float32))
    mean, scale = torch.tensor(scaler.mean_).float(), torch.tensor(scaler.scale_).float()
    # The first output is the attention score, and the rest are the logits.
    weight = torch.zeros(len(mean), 1 + classes, requires_grad=True)
    bias = torch.zeros(1 + classes, requires_grad=True)

    def logits(states: NDArray[np.floating], places: Sequence[int]) -> Tensor:
        outputs = torch.tensor(states[: max(places) + 1]).float().sub_(mean).div_(scale) @ weight + bias
        later = torch.arange(len(outputs)) > torch.tensor(places)[:, None]
        return outputs[:, 0].masked_fill(later, -torch.inf).softmax(dim=1) @ outputs[:, 1:]

    optimiser = torch.optim.AdamW([weight, bias], lr=_RATE, weight_decay=_WEIGHT_DECAY)
    rng = np.random.default_rng(seed)
    for _ in range(_EPOCHS):
        order = rng.permutation(len(training))
        for start in range(0, len(order), _BATCH):
            batch = [training[i] for i in order[start : start + _BATCH]]
            predicted = [
                logits(each.states(layer), [int(rng.integers(each.places[-1] + 1))]) for each in batch
            ]
            loss = torch.nn.functional.cross_entropy(
                torch.cat(predicted), torch.tensor([each.answer for each in batch])
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return lambda example: logits(example.states(layer), example.places).detach().numpy()
