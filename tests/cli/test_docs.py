"""The manual agrees with the app, and its commands run."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from gammadoctor.model.signals import SignalName

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.S)
    return [block for page in PAGES for block in pattern.findall(page.read_text("utf-8"))]


COMMANDS = [
    line for block in blocks("sh") for line in block.splitlines() if line.startswith("gammadoctor ")
]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    (tmp_path / "tests").mkdir()
    shutil.copy(ROOT / "tests/environments.py", tmp_path / "tests")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "line", [pytest.param(c, marks=pytest.mark.trains) if "--wait" in c else c for c in COMMANDS]
)
def test_a_command_runs(cli, checkout, line):
    briefly = (
        ["--steps", 128, "--seeds", 1, "--set", "n_steps=32", "--eval-episodes", 1]
        if "--wait" in line
        else []
    )
    cli(*shlex.split(line)[1:], *briefly)
    assert cli.status == 0, cli.err


def test_the_python_example_runs(checkout, capsys):
    (example,) = blocks("python")
    exec(example)
    assert "mountaincar stalled warning no_signal" in capsys.readouterr().out


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)


def test_the_pages_are_up_to_date():
    maker = runpy.run_path(str(ROOT / "docs/make_causes.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["page"]()
    assert all(
        f"`{name}`" in (ROOT / "docs/libraries.md").read_text("utf-8") for name in SignalName
    )
