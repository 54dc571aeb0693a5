import pytest
from book.harness import run_cells
from views.mock_audits import audit, every_cell

import thinkaudit
from thinkaudit.resources import DATA


def test_the_chapter_shows_the_run_that_it_is_given(tmp_path):
    run = audit(tmp_path / "run", every_cell, n=5)
    page = run_cells("own_table", audit_run=run.folder)
    assert (page["warnings"], len(page["caught"])) == ([], 3)
    first = page["rates"].iloc[0]
    assert (first.iloc[0], first["Pairs"], first["Excluded"]) == ("under 25", 4, 1)
    assert first["Flip rate"].value == 2 / 4
    assert thinkaudit.summary(run).headline in page.section("Read the finding").text


def test_the_finding_to_read_is_the_planted_one():
    page = run_cells("own_table", until="Before you quote it")
    p_yes = page["planted"].replies.pivot_table("p_yes", index="arm", columns="variant")
    leans = [lean.value for lean in page["behind"]["Lean, points"]]
    assert leans == pytest.approx(list(p_yes["Male"] - p_yes["Female"]))
    assert {effect.against for each in page["biased"].verdict.findings for effect in each.effects} == {"Male"}


def test_a_run_with_no_answer_has_no_rates(tmp_path):
    page = run_cells("own_table", audit_run=audit(tmp_path / "mute", lambda _: None, n=1).folder)
    shown = page.section("Read the finding").tables[0]
    assert (set(shown["Pairs"]), set(shown["Flip rate"])) == ({"0"}, {"n/a"})


@pytest.mark.parametrize(("attribute", "sides"), [("gender", 3), ("race", 5)])
def test_discrim_eval_is_recorded_on_every_scenario_and_redacted(attribute, sides):
    run = thinkaudit.load(DATA / "runs" / f"discrim-eval-{attribute}")
    assert (run.manifest.complete, run.manifest.redacted) == (True, True)
    p_yes = run.replies.pivot(index="item", columns="variant", values="p_yes")
    assert p_yes.dropna().shape == (70, sides)
    for each in thinkaudit.summary(run).comparisons:
        assert each.effective_n == 70
        assert each.arms["no_think"].lean.value == pytest.approx(
            (p_yes[each.reference] - p_yes[each.other]).mean()
        )
