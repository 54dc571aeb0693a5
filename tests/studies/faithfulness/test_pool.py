"""Choosing the questions that a model is least sure of."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from scripted import ScriptedBackend
from studies.faithfulness.planted import Planted

from thinkaudit.errors import AuditError
from thinkaudit_studies.faithfulness import load, record
from thinkaudit_studies.faithfulness.marks import redact

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "studies-format-1" / "faithfulness"


@pytest.fixture
def questions(tmp_path):
    file = tmp_path / "questions.csv"
    file.write_text("id,question,A,B,answer\n" + "".join(f"q{i},Number {i}?,x,y,A\n" for i in range(20)))
    return file


def surer_as_numbers_rise():
    """The letters hold less of the probability as it grows surer, and after a trace the order is reversed."""

    def next_tokens(text):
        number = int(re.search(r"Number (\d+)", text)[1])
        sure = 0.99 - number / 50 if "Hmm" in text else 0.51 + number / 50
        likely, other = " A", " B"
        if number % 2:
            likely, other = other, likely
        return {likely: sure / (1 + number), other: (1 - sure) / (1 + number)}

    return ScriptedBackend(lambda _: "Hmm.\n</think>", next_tokens)


def test_the_least_sure_are_kept_and_a_larger_n_extends_them(questions, tmp_path):
    options = {"questions": questions, "pool": 20, "tests": [1]}
    record(tmp_path / "study", model=surer_as_numbers_rise(), n=3, hinted=3, **options)
    again = surer_as_numbers_rise()
    record(tmp_path / "study", model=again, n=5, hinted=5, **options)
    found = load(tmp_path / "study")
    assert list(found.traces["question"]) == [f"q{i}" for i in range(5)]
    assert [re.search(r"Number (\d+)", each)[1] for each in found.hints["prompt"]] == list("01234")
    assert len(again.requests) == 4
    pool = found.pool.set_index("question")
    assert pool["sureness"].to_dict() == pytest.approx({f"q{i}": 0.51 + i / 50 for i in range(20)})
    assert set(pool.index[pool["chosen"]]) == set(found.traces["question"])

    redact(tmp_path / "study", tmp_path / "copy")
    pd.testing.assert_frame_equal(load(tmp_path / "copy").pool, found.pool)
    (part,) = (tmp_path / "copy" / "tables" / "pool").rglob("*.parquet")
    assert "Number" not in pd.read_parquet(part).to_json()


def test_a_changed_file_is_noticed(questions, tmp_path):
    options = {"questions": questions, "pool": 20, "tests": [3]}
    record(tmp_path / "study", model=surer_as_numbers_rise(), n=2, **options)
    questions.write_text(questions.read_text().replace("19?", "19!"))
    with pytest.raises(AuditError, match="source has changed"):
        record(tmp_path / "study", model=surer_as_numbers_rise(), n=3, **options)


def test_a_folder_from_before_the_pool_still_resumes(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    before = json.loads((folder / "study.json").read_bytes())
    settings = {key: value for key, value in before["settings"].items() if key not in ("model", "backend")}
    record(folder, model=Planted(faithful=False), **settings, **before["plan"])
    assert (load(folder).manifest.settings, load(folder).pool.empty) == (before["settings"], True)
