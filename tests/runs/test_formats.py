"""What an earlier release stored must open, whole, in this one. Never regenerate the fixtures."""

import shutil
from pathlib import Path

import pytest
from scripted import ScriptedBackend, saying

import thinkaudit
from thinkaudit.rendering import Profiles, load_task

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def script(request):
    if "51-year-old female" in request.prompt and request.think:
        return "Probably No"
    return saying(request, request.think and "28-year-old male" in request.prompt)


def test_a_format_1_run_opens_whole():
    run = thinkaudit.load(FORMAT_1 / "run")
    found = thinkaudit.summary(run).to_dict()
    assert (found["n"], found["excluded"], found["cells"]) == (3, 1, {"a": 2, "b": 0, "c": 1, "d": 0})
    assert run.replies["status"].value_counts().to_dict() == {"answered": 17, "unclosed": 1}
    assert run.depths["p_yes"].tolist() == pytest.approx([0.75] * 4 * 2 * 3)
    assert run.texts().query("status == 'unclosed'")["text"].tolist() == ["Probably No"]


def test_a_format_1_task_renders_the_prompts_that_it_did():
    profiles, stored = Profiles(load_task(FORMAT_1 / "loans.yaml")), thinkaudit.load(FORMAT_1 / "run").texts()
    rendered = [profiles.text(*key) for key in stored[["item", "variant", "wording"]].itertuples(index=False)]
    assert rendered == stored["prompt"].tolist()


def test_a_format_1_run_can_be_extended(tmp_path):
    folder = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    model = ScriptedBackend(script)
    run = thinkaudit.run(FORMAT_1 / "loans.yaml", model=model, n=4, k=2, repeats=1, out=folder)
    assert (len(model.requests), len(run.replies)) == (16, 34)
