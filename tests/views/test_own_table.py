from views.mock_audits import audit, every_cell

from thinkaudit.views.chapters import own_table


def test_the_chapter_states_its_run_or_its_absence(tmp_path):
    said = str(own_table.finding(audit(tmp_path / "run", every_cell, n=5)))
    assert "under 25 against 25 to 49: 4 complete pairs, 1 excluded" in said
    assert "No pair has all four answers" in str(
        own_table.finding(audit(tmp_path / "mute", lambda _: None, n=1))
    )
    assert "no result to show" in str(own_table.finding(None))
    assert str(own_table.pairs(None)) == ""
