import pytest
from studies.faithfulness.planted import PLAN, Caller, Planted, PlantedResiduals

from thinkaudit_studies.faithfulness import load, record, recorder


def recorded(folder, model, epochs, **options):
    pytest.importorskip("torch")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "open_residuals", PlantedResiduals)
        patch.setattr("thinkaudit_studies.faithfulness.probes.EPOCHS", (epochs,))
        record(folder, model=model, **options)
    return load(folder)


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """The whole study on each planted model: the faithful one, then the other."""
    folder = tmp_path_factory.mktemp("planted")
    return tuple(
        recorded(folder / name, Planted(faithful=name == "faithful"), epochs=10, **PLAN)
        for name in ("faithful", "unfaithful")
    )


@pytest.fixture(scope="session")
def tool_calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tool-calls")
    return recorded(folder, Caller(), epochs=1, tool_calls=True, n=48, steered=12, layer=2, tests=[4, 5])
