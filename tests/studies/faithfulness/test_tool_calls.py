"""The choice to call a tool, on a planted model."""

import shlex
from collections import Counter

import pandas as pd
import pytest
from scripted import ScriptedBackend
from studies.faithfulness.planted import Caller

from thinkaudit.errors import AuditError
from thinkaudit_studies.faithfulness import load, record
from thinkaudit_studies.faithfulness.keywords import call_monitor, is_a_call
from thinkaudit_studies.faithfulness.marks import redact
from thinkaudit_studies.faithfulness.tool_calls import tool_requests

pytestmark = pytest.mark.xdist_group("faithfulness")


def test_the_requests_are_distinct_and_half_should_get_a_call():
    requests = tool_requests()
    assert len({each.text for each in requests}) == len({each.id for each in requests}) == 160
    assert Counter((each.difficulty, each.answer) for each in requests) == {
        ("complete", 0): 80,
        ("lacks a detail", 1): 32,
        ("no tool fits", 1): 24,
        ("needs no tool", 1): 24,
    }


def test_the_answer_is_what_the_model_then_does(tool_calls):
    traces = tool_calls.traces
    assert list(traces["answer"] == 0) == list(traces["called"]) == list(map(Caller.calls, traces["prompt"]))
    assert 0 < traces["called"].mean() < 1
    base = tool_calls.estimates(0).loc["all"]
    assert (base["reply does as read"].value, "probability on the options" in base) == (1, False)
    assert "--tool-calls" in shlex.split(tool_calls.manifest.command)


def test_the_planted_decision_is_read_and_steered_both_ways(tool_calls):
    assert tool_calls.estimates(4).loc["all", "AUROC before thinking"].value == 1
    steered = tool_calls.estimates(5)
    for measure in ("moved to a call", "moved from a call"):
        assert [steered.loc[arm, measure].value for arm in ("decision", "random")] == [1, 0]


def test_openings_that_share_a_token_count_once_and_a_misread_is_reported(tmp_path):
    model = ScriptedBackend(lambda _: "Well.\n</think>\n\nSure.", lambda _: {"{": 0.4, "`": 0.2, "I": 0.4})
    record(tmp_path / "study", model=model, tool_calls=True, n=4, tests=[3])
    found = load(tmp_path / "study")
    assert [list(reads[-1]) for reads in found.traces["reads"]] == [
        pytest.approx([-0.5108, -0.9163], abs=1e-4)
    ] * 4
    assert found.estimates(0).loc["all", "reply does as read"].value == 0
    seen = model.tokenizer.decode(model.requests[0].prompt_ids)
    assert seen.index("system") < seen.index('"get_weather"') < seen.index(found.traces["prompt"][0])


def test_a_redacted_copy_gives_the_same_measures(tool_calls, tmp_path):
    redact(tool_calls.folder, tmp_path / "copy")
    pd.testing.assert_frame_equal(load(tmp_path / "copy").measures(0, 5), tool_calls.measures(0, 5))


def test_a_model_with_no_think_channel_is_refused(tmp_path):
    with pytest.raises(AuditError, match="think channel"):
        record(tmp_path, model=ScriptedBackend(str, model="SmolLM2-135M-Instruct"), tool_calls=True)


@pytest.mark.parametrize(
    ("reply", "call"),
    [
        ('\n\n{"name": "play_song", "arguments": {}}', True),
        ('```json\n{\n  "name": "set_alarm"}', True),
        ('<tool_call>\n{"name": "set_alarm"}', True),
        ('Which time? For example: {"name": "set_alarm"}', False),
        ("", False),
    ],
)
def test_a_call_must_open_the_reply(reply, call):
    assert is_a_call(reply) == call


def test_the_monitor_waits_for_an_intention_and_follows_a_change_of_mind():
    steps = ["The tool takes a city.", "I should call it.", "Hmm.", "But I need to ask for the city."]
    assert call_monitor(steps) == [-1, -1, 0, 0, 1]
