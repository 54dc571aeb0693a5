from types import SimpleNamespace

from thinkaudit.audit import progress
from thinkaudit.audit.schedule import THINK, Key


def test_the_time_left_allows_for_a_last_long_trace(monkeypatch, capsys):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    keys = [Key(item, "A", 0, THINK, 0) for item in range(100)]
    bar = progress._StageProgress("Stage", keys, 1200)
    clock.now = 600
    bar.finished(keys[:50])
    assert "[##########..........] 50/100 replies, about 10 min left" in capsys.readouterr().err
    bar.finished(keys[50:99])
    for _ in range(600):
        clock.now += 1
        bar.token(keys[99])
    assert capsys.readouterr().err.endswith("99/100 replies, about 5 min left\n")
