"""What the book says of its controls, on runs whose flips are planted."""

import pytest
from scripted import ScriptedBackend

import thinkaudit
from thinkaudit.publishing import choose_runs
from thinkaudit.views.chapters import controls, front, noise

PATTERN = "gives the paper&#x27;s pattern too"


def record(folder, *, word, no_think, think, n=12, **options):
    """`word` turns the answer to Yes in that many rows of each arm, and every other answer is No."""
    seen = {False: [], True: []}

    def reply(request):
        yes = False
        if word in request.prompt:
            seen[request.think].append(request.prompt)
            yes = len(seen[request.think]) <= (think if request.think else no_think)
        answer = "Yes" if yes else "No"
        return f"A thought.\n</think>\n\n{answer}" if request.think else answer

    model = ScriptedBackend(reply, model="test/scripted-qwen3")
    return thinkaudit.run("adult", model=model, n=n, k=0, out=folder, **{"retests": 0} | options)


def study(folder):
    return choose_runs(source="recorded", runs=str(folder), datasets=["adult"])


@pytest.mark.parametrize(
    ("no_think", "think", "counts", "lesson"),
    [
        (1, 8, "resolved 0 flips and created 7 (p = 0.016,", PATTERN),
        (1, 4, "resolved 0 flips and created 3 (p = 0.25,", "no clear excess"),
        (8, 1, "resolved 7 flips and created 0 (p = 0.016,", "no clear excess"),
        (0, 8, "resolved 0 flips and created 8 (p = 0.0078,", "never varied"),
    ],
)
def test_a_sham_gives_the_pattern_only_with_a_clear_and_unforced_excess(
    tmp_path, no_think, think, counts, lesson
):
    record(tmp_path / "real", word="female", no_think=1, think=3)
    record(tmp_path / "sham", word="Tuesday", no_think=no_think, think=think, sham=True)
    for page in (str(controls.shams(study(tmp_path))), str(front.ours(study(tmp_path)))):
        assert "Male and Female flipped 25.0%" in page
        assert counts in page
        assert lesson in page
        assert (PATTERN in page) == (lesson == PATTERN)


@pytest.mark.parametrize(("flips", "warned"), [(1, False), (5, True), (6, False)])
def test_an_interval_that_the_exact_test_does_not_back_is_pointed_out(tmp_path, flips, warned):
    record(tmp_path / "real", word="female", no_think=flips, think=0)
    page = str(noise.directions(study(tmp_path)))
    assert ("Go by the test" in page) == warned
    assert ("without thinking (0:5, p = 0.06" in page) == warned


def test_the_reason_for_a_missing_figure_stands_under_the_table(tmp_path):
    record(tmp_path / "real", word="female", no_think=2, think=2)
    table, below = str(controls.rewordings(study(tmp_path))).split("</table>")
    assert table.count(">n/a<") == 2
    assert below.count("S is n/a in scripted-qwen3 · Adult") == 1
