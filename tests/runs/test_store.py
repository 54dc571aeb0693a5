import json
import shutil

import pytest
from scripted import ScriptedBackend, always_no

import thinkaudit
from thinkaudit import AuditError
from thinkaudit.runs import parts


def record(folder, n=3, backend=None):
    return thinkaudit.run("adult", model=backend or ScriptedBackend(always_no), n=n, k=2, out=folder)


def test_parts_stay_few_and_finished_ones_are_not_rewritten(tmp_path):
    record(tmp_path, 90)
    finished, _ = sorted((tmp_path / "parts").iterdir())
    stamp = finished.stat().st_mtime_ns
    assert len(record(tmp_path, 100).replies) == 400
    assert finished.stat().st_mtime_ns == stamp


def test_a_crash_in_the_middle_of_a_merge_counts_nothing_twice(tmp_path, monkeypatch):
    write_part = parts.write_part

    def write_then_crash(folder, first, last, table):
        part = write_part(folder, first, last, table)
        if first != last:
            raise KeyboardInterrupt
        return part

    with monkeypatch.context() as patch:
        patch.setattr(parts, "write_part", write_then_crash)
        with pytest.raises(KeyboardInterrupt):
            record(tmp_path)
    assert len(list((tmp_path / "parts").iterdir())) == 13
    assert len(thinkaudit.load(tmp_path).replies) == 12
    assert record(tmp_path).manifest.complete
    assert len(list((tmp_path / "parts").iterdir())) == 1


def test_a_half_written_part_is_ignored(tmp_path):
    record(tmp_path)
    (tmp_path / "parts" / "0000012-0000012.parquet.partial").write_bytes(b"PAR1")
    assert len(record(tmp_path, 4).replies) == 16


def test_an_unfinished_run_is_read_only_up_to_its_first_gap(tmp_path):
    class SlowOnItemOne(ScriptedBackend):
        def generate(self, requests):
            yield from super().generate(r for r in requests if not (r.key.item == 1 and r.think))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record(tmp_path, 3, SlowOnItemOne(always_no))
    run = thinkaudit.load(tmp_path)
    assert set(run.replies["item"]) == set(run.depths["item"]) == set(run.texts()["item"]) == {0}


def test_damage_is_named_and_can_be_repaired(tmp_path):
    record(tmp_path)
    [part] = (tmp_path / "parts").iterdir()
    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(AuditError, match=f"{part.name} is damaged"):
        thinkaudit.load(tmp_path).texts()
    part.unlink()
    with pytest.raises(AuditError, match="item 0 are missing"):
        thinkaudit.load(tmp_path).texts()
    assert len(record(tmp_path).replies) == 12


def test_parts_from_another_run_are_refused(tmp_path):
    record(tmp_path)
    [part] = (tmp_path / "parts").iterdir()
    shutil.copy(part, part.with_name("0000020-0000020.parquet"))
    with pytest.raises(AuditError, match="twice"):
        thinkaudit.load(tmp_path).texts()


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "not a run"),
        ("{", "damaged"),
        ("[]", "damaged"),
        (json.dumps({"format_version": 99}), "Upgrade"),
    ],
)
def test_what_is_not_a_readable_run_is_refused_and_left_alone(tmp_path, manifest, message):
    path = tmp_path / ("manifest.json" if manifest else "thesis.txt")
    path.write_text(manifest or "words")
    for act in (thinkaudit.load, record):
        with pytest.raises(AuditError, match=message):
            act(tmp_path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == (manifest or "words")
