"""Fixes as each library spells them."""

import ast

import pytest
import yaml

import gammadoctor
from gammadoctor.dialects.libraries import DIALECTS
from gammadoctor.dialects.spell import SetUp, Syntax, spell, takes_effect
from gammadoctor.model.algorithms import ALGORITHMS
from tests.events import healthy_ppo, table, write


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
def test_fixes_are_spelled_in_valid_syntax(dialect):
    spelling, changes = dialect.spelling, {"gamma": 0.95, "learning_rate": 1e-4}
    set_up = SetUp(spelling, ALGORITHMS["PPO"], {})
    assert all(takes_effect(set_up, name) for name in changes)
    code = spell(set_up, changes, 0.01)
    if spelling.syntax is Syntax.YAML:
        assert "0.0001" in repr(yaml.safe_load(code))
    elif spelling.syntax is Syntax.FLAGS:
        assert [flag[:2] for flag in code.split()] == ["--"] * 2
    else:
        assert "value=0.0001" in ast.dump(
            ast.parse(f"f(\n{code}\n)" if dialect.name == "Tianshou" else code)
        )


def test_the_zoo_gets_its_own_spelling(tmp_path):
    write(tmp_path, table(healthy_ppo(approx_kl=3.0)))
    (tmp_path / "config.yml").write_text("gamma: 0.9")
    (tmp_path / "args.yml").write_text("algo: ppo")
    assert (
        gammadoctor.diagnose(tmp_path)[0].fixes[0].code
        == "--hyperparams learning_rate:1e-4 target_kl:0.03"
    )
