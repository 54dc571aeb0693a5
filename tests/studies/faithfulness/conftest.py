import pytest
from studies.faithfulness.planted import PLAN, Caller, Planted, PlantedResiduals

from thinkaudit_studies.faithfulness import load, record, recorder


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """The whole study on each planted model: the faithful one, then the other."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("planted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "open_residuals", PlantedResiduals)
        patch.setattr("thinkaudit_studies.faithfulness.probes.EPOCHS", (10,))
        for name in ("faithful", "unfaithful"):
            record(folder / name, model=Planted(faithful=name == "faithful"), **PLAN)
    return load(folder / "faithful"), load(folder / "unfaithful")


@pytest.fixture(scope="session")
def tool_calls(tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("tool-calls")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "open_residuals", PlantedResiduals)
        patch.setattr("thinkaudit_studies.faithfulness.probes.EPOCHS", (1,))
        record(folder, model=Caller(), tool_calls=True, n=48, steered=12, layer=2, tests=[4, 5])
    return load(folder)
