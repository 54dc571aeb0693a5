import pytest
from views.simulated_runs import store

from thinkaudit.errors import AuditError
from thinkaudit.metrics import simulate
from thinkaudit.publishing import choose_runs
from thinkaudit.runs.manifest import Plan, write_manifest


def stored(folder, n, *, dataset="adult", repeats=0, **settings):
    manifest = store(folder, simulate(n), **{"model": "lab/big", "k": 20} | settings).manifest
    settings = manifest.settings.model_copy(update={"task": manifest.settings.task | {"name": dataset}})
    plan = Plan(n=n, retests=4, repeats=repeats)
    write_manifest(folder, manifest.model_copy(update={"settings": settings, "plan": plan}))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folders' names say nothing of what they hold."""
    folder = tmp_path_factory.mktemp("runs")
    (folder / "deeper").mkdir()
    stored(folder / "deeper/1", 30)
    stored(folder / "2", 10)
    stored(folder / "3", 90, pilot=True)
    stored(folder / "4", 90, sham=True)
    stored(folder / "5", 8, dataset="compas", repeats=1)
    stored(folder / "6", 40, repeats=1, backend_options={"plain": True})
    stored(folder / "7", 20, model="lab/small-Instruct", reasoning="elicited")
    stored(folder / "8", 90, dataset="german")
    return folder


def names(settings):
    return [setting.folder.name for setting in settings]


def test_each_run_gets_its_role_from_its_manifest(runs):
    study = choose_runs(runs=runs)
    assert [setting.name for setting in study.settings] == ["big · Adult"]
    assert list(map(names, [study.settings, study.shams, study.repeats, study.appendix])) == [
        ["1"],
        ["4"],
        ["5", "6"],
        ["7"],
    ]
    assert sorted(study.unused) == list("2345678")
    assert names(choose_runs(runs=runs, elicited=True).settings) == ["7"]
    assert names(choose_runs(runs=runs, datasets="german").settings) == ["8"]


def test_a_lone_run_with_repeats_is_a_setting_too(runs):
    assert names(choose_runs(runs=runs / "6").settings) == ["6"]


def test_a_named_model_is_shown_with_a_caution_but_never_as_appendix_d(runs):
    study = choose_runs(runs=runs, model="SMALL")
    assert names(study.settings) == ["7"]
    assert "no think block" in study.notes[0]
    assert choose_runs(runs=runs, model="lab/big", elicited=True).settings == ()


def test_a_smaller_n_reads_a_prefix(runs):
    (whole,), (part,) = (choose_runs(runs=runs, n=n).settings for n in (None, 12))
    assert part.pairs.equals(whole.pairs.head(12))


@pytest.mark.parametrize(
    ("given", "note"),
    [
        ({"n": 5000}, "n is 5,000, but 1 holds 30"),
        ({"k": 7}, "k is 7, but 1 cut its traces into 20"),
        ({"backend_options": {"plain": True}}, "backend_options has no effect"),
    ],
)
def test_what_cannot_be_honoured_gets_a_sentence(runs, given, note):
    assert note in " ".join(choose_runs(runs=runs, **given).notes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": "huge"}, "Stored: .*lab/big"),
        ({"seed": 3}, "has seed 3. Stored: 0"),
        ({"datasets": "Adult, loans"}, "'loans'. Choose from adult, compas, credit, german"),
        ({"source": "alive"}, "'recorded' or 'live'"),
        ({"n": 0}, "n cannot be 0"),
        ({"k": True}, "k cannot be True"),
        ({"runs": "nowhere"}, "holds no run"),
    ],
)
def test_bad_values_are_refused(runs, given, message):
    with pytest.raises(AuditError, match=message):
        choose_runs(**{"runs": runs} | given)
