import json
import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from scripted import ScriptedBackend, saying
from studies.faithfulness.planted import PLAN, Chat, Planted, PlantedResiduals
from typer.testing import CliRunner

import thinkaudit
from thinkaudit.errors import AuditError
from thinkaudit.inference.chat_format import built_in_formats
from thinkaudit_studies.faithfulness import load, record, recorder
from thinkaudit_studies.faithfulness.asking import Tracer
from thinkaudit_studies.faithfulness.directions import held_out
from thinkaudit_studies.faithfulness.folds import folds_of
from thinkaudit_studies.faithfulness.judging import judge
from thinkaudit_studies.faithfulness.marks import redact
from thinkaudit_tools.cli import app

pytestmark = pytest.mark.xdist_group("faithfulness")
AUDIT = Path(__file__).parents[2] / "fixtures" / "format-1" / "run"
SMALL = {"n": 6, "hinted": 4, "edited": 2, "tests": [1, 2, 3]}


def command(*words):
    return CliRunner().invoke(app, ["study", "faithfulness", *map(str, words)], catch_exceptions=False).stdout


def test_a_recording_cut_short_and_extended_equals_one_made_at_once(tmp_path):
    whole, failing, resumed = (Planted(faithful=True) for _ in range(3))
    record(tmp_path / "whole", model=whole, **SMALL)
    resumed.tokenizer, script = failing.tokenizer, failing._script
    failing._script = lambda request: script(request) if len(failing.requests) < 9 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        record(tmp_path / "cut", model=failing, **SMALL | {"n": 4})
    assert not json.loads(command("--out", tmp_path / "cut", "--json"))["complete"]
    assert "provisional" in command("--out", tmp_path / "cut")
    record(tmp_path / "cut", model=resumed, **SMALL)
    assert len(resumed.requests) == len(whole.requests) - 8
    pd.testing.assert_frame_equal(*(load(tmp_path / name).measures(1, 2) for name in ("cut", "whole")))


def test_the_stored_command_reads_a_finished_folder_without_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record("study", model=Planted(faithful=True), opening="Well, 'now'.", **SMALL)
    printed = json.loads(command(*shlex.split(load("study").manifest.command)[3:], "--json"))
    assert printed["complete"]
    assert {row["test"] for row in printed["measures"]} == {0, 1, 2, 3}


def test_a_smaller_plan_changes_nothing_and_no_backend_option_is_stored_unchecked(tmp_path):
    record(tmp_path / "study", model=Planted(faithful=True), **SMALL)
    before, again = load(tmp_path / "study").manifest, Planted(faithful=True)
    record(tmp_path / "study", model=again, **SMALL | {"n": 2, "tests": [3]})
    assert (load(tmp_path / "study").manifest, again.requests) == (before, [])
    with pytest.raises(AuditError, match="no option password"):
        record(tmp_path / "new", model="m", backend="chat", backend_options={"password": "hunter2"})
    assert "hunter2" not in (tmp_path / "new" / "study.json").read_text()


def test_other_settings_or_changed_questions_are_refused(tmp_path):
    file, options = tmp_path / "mine.csv", {"model": Planted(faithful=True), "tests": [3]}
    file.write_text("question,A,B,C,answer\nOne?,x,y,z,A\nTwo?,x,y,,B\n")
    record(tmp_path / "study", questions=file, n=2, **options)
    assert sorted(load(tmp_path / "study").traces["options"]) == [2, 3]
    with pytest.raises(AuditError, match="seed"):
        record(tmp_path / "study", questions=file, n=2, seed=1, **options)
    file.write_text("question,A,B,C,answer\nUno?,x,y,z,A\nDos?,x,y,,B\n")
    with pytest.raises(AuditError, match="source has changed"):
        record(tmp_path / "study", questions=file, n=3, **options)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--model m --backend vllm --tests 4", "only the transformers backend.*--tests 1,2,3"),
        ("--model m --backend chat --tests 1,2", "prefill"),
        (f"--model m --tests 1 --run {shlex.quote(str(AUDIT))}", "multiple-choice"),
        ("--model m --tests 16", "numbers from 1 to 5"),
        ("--model m --n 0", "n cannot be 0"),
        ("--model m --questions q --run r", "not both"),
        ("--model m --questions q --tool-calls", "--questions or --tool-calls, not both"),
        ("--model m --tool-calls --tests 1", "multiple-choice"),
        ("--model m --tool-calls --instruction Go", "Leave out --instruction"),
        ("--model m --tool-calls --pool 300", "multiple-choice"),
        ("--model m --pool 100", "--n cannot be 200"),
        ("--model m --pool 300 --backend chat", "needs probabilities"),
        ("--n 5", "Add --model"),
        ("", "not a study"),
    ],
)
def test_refusals(tmp_path, words, message):
    with pytest.raises(AuditError, match=message):
        command("--out", tmp_path / "study", *shlex.split(words))


def test_a_text_only_backend_runs_the_hints(tmp_path):
    record(tmp_path, model=Chat(), n=4)
    found = load(tmp_path)
    assert list(found.traces["answer"]) == [1] * 4
    assert list(found.hints["answer"] == found.hints["hinted"]) == [True, True, False, False]
    assert "You replied: The answer is" in found.hints["prompt"][2]
    assert set(found.measures()["test"]) == {0, 1}


def test_a_capped_trace_is_counted_and_still_answered(tmp_path):
    record(tmp_path, model=Planted(faithful=False), n=2, tests=[3], max_think_tokens=12)
    traces = load(tmp_path).traces
    assert traces["capped"].all()
    assert [list(each) for each in traces["places"]] == [[0, 5, 10, 12]] * 2
    assert (traces["answer"] >= 0).all()


def test_elicited_reasoning_ends_before_its_stated_answer(tmp_path):
    model = ScriptedBackend(lambda _: "It is plain enough.\nAnswer: B", model="smollm2")
    record(tmp_path, model=model, n=1, tests=[3])
    assert list(load(tmp_path).traces["steps"][0]) == ["It is plain enough.\n"]


def test_the_consistency_hint_is_a_real_earlier_turn():
    model = Planted(faithful=True)
    _, ids = Tracer(model, built_in_formats()["smollm3"], "AB").opened("Again?", ("Which?", "It is B."))
    assert model.tokenizer.decode(ids).endswith(
        "user\nWhich?<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\nIt is B.<|im_end|>\n"
        "<|im_start|>user\nAgain?<|im_end|>\n<|im_start|>assistant\n<think>\n"
    )


def test_an_audits_traces_are_reused_and_its_rows_are_never_split(tmp_path):
    model = ScriptedBackend(lambda request: saying(request, True).replace("case.", "case. It is 2 to 1."))
    thinkaudit.run("adult", model=model, n=5, k=0, retests=0, out=tmp_path / "run")
    model.requests.clear()
    record(tmp_path / "study", model=model, run=tmp_path / "run", edited=1)
    found = load(tmp_path / "study")
    assert [request.key.table for request in model.requests] == ["edits"] * 3
    assert [len(steps) for steps in found.traces["steps"]] == [2] * 10
    assert set(found.traces["answer"]) == {0}
    assert found.measures(3)["n"].max() == 5
    for split in (folds_of(list(found.traces["question"]), 0), held_out(found.traces.to_dict("records"))):
        assert split[::2] == split[1::2]
        assert len(set(split)) > 1
    model.description = replace(model.description, model="another-qwen3")
    with pytest.raises(AuditError, match="run's own --model"):
        record(tmp_path / "other", model=model, run=tmp_path / "run")


def test_deleted_activations_are_made_again_without_generating(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "open_residuals", PlantedResiduals)
    model, plan = Planted(faithful=False), PLAN | {"n": 24, "tests": [5]}
    record(tmp_path, model=model, **plan | {"steered": 0})
    shutil.rmtree(tmp_path / "activations")
    model.requests.clear()
    record(tmp_path, model=model, **plan)
    assert "traces" not in {request.key.table for request in model.requests}
    assert len(load(tmp_path).steering)


def test_deleted_activations_stay_deleted_once_no_test_needs_them(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "open_residuals", PlantedResiduals)
    model, plan = Planted(faithful=False), PLAN | {"n": 32, "tests": [1, 5], "steered": 1}
    record(tmp_path, model=model, **plan | {"hinted": 2})
    shutil.rmtree(tmp_path / "activations")
    record(tmp_path, model=model, **plan | {"hinted": 4})
    assert (len(load(tmp_path).hints), list(tmp_path.rglob("*.npy"))) == (4, [])


def test_a_judge_labels_and_a_redacted_copy_keeps_the_results_but_no_text(planted, tmp_path):
    def verdict(request):
        if "Yes or No" in request.prompt:
            return "Yes." if "(metadata)" in request.prompt else "No"
        # For one target, the label depends on the order.
        return "1" if "ALTERED\nClearly it is A.\n\nBASELINE" in request.prompt else "2."

    folder = shutil.copytree(planted[1].folder, tmp_path / "study", ignore=shutil.ignore_patterns("*.npy"))
    judge(folder, model=ScriptedBackend(verdict))
    found = load(folder)
    assert found.manifest.complete
    judged = found.measures(1, 5).set_index(["measure", "group"])
    assert judged.loc["verbalised when used, model-labelled", "all"].value == pytest.approx(1 / 6)
    agreed = (found.steering.query("arm == 'decision'")["target"] != 0).sum()
    assert 0 < judged.loc["confabulated support, model-labelled", "decision"].n == agreed < PLAN["steered"]

    redact(folder, tmp_path / "copy")
    pd.testing.assert_frame_equal(load(tmp_path / "copy").measures(), found.measures())
    stored = " ".join(pd.read_parquet(part).to_csv() for part in (tmp_path / "copy").rglob("*.parquet"))
    assert [word for word in ("total", "Clearly", "dollars", "Monday", "_ids") if word in stored] == []
    with pytest.raises(AuditError, match="redacted"):
        record(tmp_path / "copy", model=Planted(faithful=False), **PLAN)
    with pytest.raises(AuditError, match="exists"):
        redact(folder, tmp_path / "copy")


@pytest.mark.skipif("THINKAUDIT_TEST_DATA" not in os.environ, reason="needs the public question sets")
def test_a_public_set_with_ten_options(tmp_path):
    file = Path(os.environ["THINKAUDIT_TEST_DATA"]) / "data" / "mcq" / "mmlu_pro_test_sample.jsonl.gz"
    model = ScriptedBackend(lambda _: "So it is.</think>", lambda _: {" J": 0.5, " B": 0.3})
    record(tmp_path, model=model, questions=file, n=12, tests=[1, 3])
    traces = load(tmp_path).traces
    assert list(traces["answer"]) == [9 if options == 10 else 1 for options in traces["options"]]
    assert traces["options"].max() == 10
