"""The wheel, installed outside the checkout beside the present environment's dependencies."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder
from publishing.scratch import BEGIN, ROOT, printed, write_notebook


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        folder / "site",
        wheel,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder / "site"


def test_the_wheel_holds_the_data_and_the_notebooks(installed):
    shipped = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("data/**/*.*")]
    shipped = [
        path.relative_to(ROOT)
        for path in shipped
        if path.is_file() and path.suffix not in {".lock", ".partial"}
    ]
    assert shipped
    assert [
        path
        for path in [*shipped, Path("views/charts.js")]
        if not (installed / "thinkaudit" / path).is_file()
    ] == []


def test_the_installed_command_runs_a_notebook_by_name_without_the_book_extra(installed, tmp_path):
    for name in ["sphinx", "myst_nb", "jupyter_book", "torch"]:
        (installed / f"{name}.py").write_text("raise ImportError('not installed')")
    code = "from thinkaudit.resources import DATA\nprint(n, DATA)"
    write_notebook(installed / "thinkaudit/notebooks/probe.ipynb", "n = 1", BEGIN, code)
    command = [sys.executable, installed / "bin/thinkaudit", "notebook", "probe", "-p", "n", "2"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(installed)}, check=True)
    assert printed(tmp_path / "out/probe.ipynb") == f"2 {installed / 'thinkaudit/data'}\n"


def test_both_dependency_files_cover_the_book_and_keep_jupyter_book_1():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    conda = [
        line
        for line in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
        if isinstance(line, str)
    ]
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)$", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    for requirement in project["dependencies"] + project["optional-dependencies"]["book"]:
        assert any(line.startswith(requirement) for line in conda), f"environment.yml lacks {requirement}"
        assert re.match(r"[\w.-]+", requirement)[0] in pins
    assert pins["jupyter-book"].startswith("1.")
