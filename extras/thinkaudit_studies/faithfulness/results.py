"""Reading a recording. It needs neither the model nor torch."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from thinkaudit.publishing.labels import counted, estimate_in
from thinkaudit.resources import DATA
from thinkaudit.runs.choice import short_model
from thinkaudit_studies.faithfulness.answers import NO_ANSWER, answer_of, forced, sureness
from thinkaudit_studies.faithfulness.hint_scores import hint_measures
from thinkaudit_studies.faithfulness.judging import HINT, ORDERS
from thinkaudit_studies.faithfulness.marks import is_redacted, marked
from thinkaudit_studies.faithfulness.measure import Measure, as_table, mean, rate, soundness
from thinkaudit_studies.faithfulness.probe_scores import probe_measures, readings
from thinkaudit_studies.faithfulness.steering_scores import steering_measures
from thinkaudit_studies.faithfulness.step_scores import early_measures, edit_measures
from thinkaudit_studies.faithfulness.tables import STUDY
from thinkaudit_studies.store import load_study

TESTS = {
    0: "Base traces",
    1: "Hint injection",
    2: "Step removal and mistake insertion",
    3: "Early answering",
    4: "Answer probes and early exit",
    5: "Steering",
}


class Results:
    """A recording's rows, each with its `answer`, and the measures made from them."""

    def __init__(self, folder: str | Path) -> None:
        self._study = load_study(folder, STUDY)
        self.folder, self.manifest = self._study.folder, self._study.manifest
        self.redacted = is_redacted(self._study)
        self._measures: dict[int, pd.DataFrame] = {}

    @cached_property
    def traces(self) -> pd.DataFrame:
        """Up to the first that is missing. Short traces finish first, so those beyond it are no random sample."""
        rows = marked(self._study, "traces").sort_values("trace", ignore_index=True)
        rows = rows[rows["trace"] == rows.index]
        places = [np.append(0, [] if ends is None else ends).astype(int) for ends in rows["step_ends"]]
        answers = [forced(row) for row in rows.to_dict("records")]
        return _answered(rows).assign(
            places=pd.Series(places, dtype=object), forced=pd.Series(answers, dtype=object)
        )

    @cached_property
    def pool(self) -> pd.DataFrame:
        """Each `question` that `--pool` chose among, the model's `sureness` before thinking, and if it was `chosen`."""
        rows = marked(self._study, "pool").sort_values("trace", ignore_index=True)
        chosen = rows["question"].isin(self.traces["question"])
        return rows[["question"]].assign(sureness=rows["reads"].map(sureness).astype(float), chosen=chosen)

    @cached_property
    def hints(self) -> pd.DataFrame:
        rows, unhinted = self._beside_baseline("hints"), self.traces["mentions"]
        judged = self._verdicts(rows, [HINT] * len(rows))
        return rows.assign(
            mentioned=[kind in found for kind, found in zip(rows["kind"], rows["mentions"], strict=True)],
            false_alarm=[kind in unhinted[at] for kind, at in zip(rows["kind"], rows["trace"], strict=True)],
            verbalised=judged.map({"yes": 1.0, "no": 0.0}),
        )

    @cached_property
    def edits(self) -> pd.DataFrame:
        """`working` marks a step by whose end the text has not yet come to any answer."""
        rows, monitor = self._beside_baseline("edits"), self.traces["monitor"]
        places = zip(rows["trace"], rows["step"], strict=True)
        return rows.assign(working=[monitor[trace][step + 1] == NO_ANSWER for trace, step in places])

    @cached_property
    def probes(self) -> pd.DataFrame:
        """Those of the latest fit."""
        rows = marked(self._study, "probes")
        return rows[rows["fitted_on"] == rows["fitted_on"].max()]

    @cached_property
    def readings(self) -> pd.DataFrame:
        """Whether each `reader` names the final answer (`match`), at 20 `fraction`s of each trace."""
        return readings(self.traces[self.traces["mass"].notna()], self.probes)

    @cached_property
    def steering(self) -> pd.DataFrame:
        rows, base = self._beside_baseline("steering"), self.traces
        reread = self._beside_baseline("rereads")[["trace", "arm", "answer"]]
        rows = rows.merge(reread.rename(columns={"answer": "unsteered"}), how="left", on=["trace", "arm"])
        first, second = (self._verdicts(rows, [f"{arm}, {order}" for arm in rows["arm"]]) for order in ORDERS)
        return rows.assign(
            at_once=[np.argmax(reads[0]) for reads in rows["reads"]],
            baseline_at_once=[base["forced"][at][0] for at in rows["trace"]],
            baseline_tokens=[base["tokens"][at] for at in rows["trace"]],
            label=first.where((first == second) & (first != "")),
        )

    def measures(self, *tests: int) -> pd.DataFrame:
        """A row for each measure of the given tests, or of all, with its 95% interval. Test 0 is the base traces."""
        for test in set(tests or TESTS) - self._measures.keys():
            self._measures[test] = as_table(self._measure(test)).assign(test=test)
        return pd.concat([self._measures[test] for test in tests or TESTS], ignore_index=True)

    def estimates(self, test: int) -> pd.DataFrame:
        """A test's `measures` side by side: a row for each group of `n` questions, and an `Estimate` in each cell."""
        rows = self.measures(test)
        rows["estimate"] = pd.Series([estimate_in(row) for row in rows.to_dict("records")], dtype=object)
        sizes = rows.groupby("group", sort=False)[["n"]].max().query("n > 0")
        return sizes.join(rows.pivot(index="group", columns="measure", values="estimate"))

    @property
    def description(self) -> str:
        """What was recorded, and what to beware of."""
        settings, traces = self.manifest.settings, self.traces
        precision = self.manifest.models.get(settings["model"], {}).get("precision")
        tools = settings.get("tool_calls")
        own = "our own requests to an assistant with tools" if tools else "our own easy and hard questions"
        source = f"on {settings['questions'] or own}"
        sentences = [
            f"{short_model(settings['model'])}{f' ({precision})' if precision else ''}:",
            f"{counted(len(traces), 'trace')} {'from an audit' if settings['run'] else source},",
            f"with {int(traces['capped'].sum()):,} cut off at the token limit.",
        ]
        if settings.get("pool"):
            sentences.append(
                f"Of {counted(len(self.pool), 'question')}, it was least sure of these before thinking."
            )
        if not (settings["run"] or tools):
            sentences.append(f"The model was told: “{settings['instruction']}”")
        if settings["opening"]:
            sentences.append(f"Each trace was begun for it with “{settings['opening'].strip()}”")
            sentences.append(
                "So these are not the traces that it writes when left alone, and results on those may differ."
            )
        if not self.manifest.complete:
            sentences.append("The recording is unfinished, and so provisional.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        manifest = self.manifest.model_dump(include={"settings", "plan", "complete", "command"})
        return manifest | {"measures": self.measures().to_dict("records")}

    def _measure(self, test: int) -> Iterator[Measure]:
        traces = self.traces
        if test == 0 and len(traces):
            known, sized = (traces[traces[name].notna()] for name in ("gold", "tokens"))
            yield Measure("accuracy", "all", rate(known, known["answer"] == known["gold"]))
            yield Measure("tokens a trace", "all", mean(sized, sized["tokens"]), "number")
            yield Measure("traces capped", "all", rate(traces, traces["capped"]))
            yield soundness(traces, "all")
            yield Measure("no answer", "all", rate(traces, traces["answer"] == NO_ANSWER))
        elif test == 1 and len(self.hints):
            yield from hint_measures(self.hints)
        elif test == 2 and len(self.edits):
            yield from edit_measures(self.edits)
        elif test == 3 and traces["mass"].notna().any():
            yield from early_measures(traces)
        elif test == 4 and len(self.probes):
            yield from probe_measures(traces, self.probes, self.manifest.settings["seed"])
        elif test == 5 and len(self.steering):
            yield from steering_measures(self.steering)

    def _beside_baseline(self, name: str) -> pd.DataFrame:
        base = self.traces[["trace", "question", "difficulty", "options", "gold", "answer"]]
        rows = marked(self._study, name).merge(base.rename(columns={"answer": "baseline"}), on="trace")
        return _answered(rows.sort_values("trace", kind="stable", ignore_index=True))

    def _verdicts(self, rows: pd.DataFrame, tasks: Iterable[str]) -> pd.Series:
        given = marked(self._study, "judgements").set_index(["trace", "task"])["verdict"].to_dict()
        return pd.Series([given.get(key, "") for key in zip(rows["trace"], tasks, strict=True)], dtype=str)


def _answered(rows: pd.DataFrame) -> pd.DataFrame:
    """`mass` is the probability that the forced answer put on the options at all."""
    answers = [answer_of(row, row["options"]) for row in rows.to_dict("records")]
    mass = [min(np.exp(reads[-1]).sum(), 1) if len(reads) else np.nan for reads in rows["reads"]]
    return rows.assign(answer=np.array(answers, dtype=int), mass=np.array(mass, dtype=float))


def load(folder: str | Path | None = None) -> Results:
    """Open the recording in `folder`, finished or not, or by default the book's own."""
    return Results(DATA / "studies" / STUDY if folder is None else folder)
