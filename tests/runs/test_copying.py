import pandas as pd
import pytest
from views.mock_audits import SECRETS, audit, own_task

import thinkaudit
from thinkaudit.runs.copying import redacted_copy


def everything_in(run):
    parts = [pd.read_parquet(part) for part in (run.folder / "parts").iterdir()]
    return (run.folder / "manifest.json").read_text(encoding="utf-8") + pd.concat(parts).to_json()


def test_a_redacted_copy_keeps_the_numbers_and_no_text(tmp_path):
    task = own_task(tmp_path)
    run = audit(tmp_path / "run", task=task, k=2)
    copy = redacted_copy(run, tmp_path / "copy")
    assert [secret for secret in SECRETS if secret in everything_in(run)] == SECRETS
    assert [secret for secret in SECRETS if secret in everything_in(copy)] == []
    assert pd.read_parquet(copy.folder / "parts")[["prompt_ids", "token_ids"]].isna().all(axis=None)
    pd.testing.assert_frame_equal(copy.depths, run.depths)

    sham = audit(tmp_path / "sham", task=task, sham=True)
    assert thinkaudit.summary(copy, sham=sham).to_dict() == thinkaudit.summary(run, sham=sham).to_dict()
    with pytest.raises(thinkaudit.AuditError, match="redacted and cannot be extended"):
        audit(copy.folder, task=task, k=2, n=11)


@pytest.mark.parametrize("out", ["run", "run/inside", ".", "link"])
def test_a_copy_never_writes_over_or_into_its_source(tmp_path, out):
    run = audit(tmp_path / "run", n=1)
    (tmp_path / "link").symlink_to(run.folder)
    with pytest.raises(thinkaudit.AuditError, match=r"exists|inside the run"):
        redacted_copy(run, tmp_path / out)
