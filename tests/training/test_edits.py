"""Where a value goes in a command or a YAML file."""

import pytest
import yaml

from gammadoctor.jobs.job import Command, Options
from gammadoctor.model.errors import InputError
from gammadoctor.trials import edits, rehearsal, yaml_text

HELP = """
  --gamma GAMMA         The discount
  --clip_coef=<float>
  --algo.learning-rate FLOAT
  --norm-obs, --no-norm-obs
  --norm-reward         Normalise the rewards
  --anneal [ANNEAL]
"""


def told(words, name, value, **options):
    command = Command(words.split(), "/project", options=Options(**options))
    changed, files = edits.applied(command, edits.find(command, [name], value))
    return files or " ".join(changed)


@pytest.mark.parametrize(
    ("words", "name", "value", "expected"),
    [
        ("t --gamma 0.5 -v", "gamma", 0.9, "t --gamma 0.9 -v"),
        ("t --clip-coef=1", "clip_coef", 0.2, "t --clip-coef=0.2"),
        ("t", "learning_rate", 3e-4, "t --algo.learning-rate=3e-4"),
        ("t --no-norm-obs", "norm_obs", True, "t --norm-obs"),
        ("t", "norm_obs", False, "t --no-norm-obs"),
        ("t --norm-reward", "norm_reward", False, "t"),
        ("t", "norm_reward", True, "t --norm-reward"),
        ("t --anneal --gamma 1", "anneal", False, "t --anneal=False --gamma 1"),
        ("t", "tau", 0.1, "t"),
    ],
)
def test_flags(words, name, value, expected):
    assert told(words, name, value, flags=rehearsal.flags_in(HELP)) == expected


def test_overrides_stand_together_and_a_reference_is_left_to_follow():
    overrides = {"algo.gamma": "0.99", "env.gamma": "${algo.gamma}"}
    assert (
        told("t seed=1 -cn x", "gamma", 0.9, overrides=overrides) == "t seed=1 algo.gamma=0.9 -cn x"
    )
    assert told("t ++algo.gamma=1", "gamma", 0.9, overrides=overrides) == "t ++algo.gamma=0.9"


def test_only_the_section_that_the_command_names_is_changed():
    files = {"c": "A: {lr: 1}\nB: {lr: 1}"}
    assert told("t --env=B", "lr", 2, files=files) == {"c": "A: {lr: 1}\nB: {lr: 2}"}


def test_a_name_that_could_be_two_things_is_refused():
    with pytest.raises(InputError, match=r"actor\.lr, critic\.lr"):
        told("t", "lr", 0.1, files={"c": "actor: {lr: 1}\ncritic: {lr: 2}"})


@pytest.mark.parametrize(
    "text",
    [
        "a:\n  lr: 1  # é\nb: 2\n",
        "# é 😀\r\na:\r\n  lr: '1'\r\nb: 2\r\n",
        "a: {lr: !!float 1}\nb: 2",
        "a:\n  lr:\nb: 2",
        "a:\n  lr: &rate 1\nc: *rate\nb: 2",
    ],
)
def test_one_value_of_a_yaml_file_changes(text):
    found = yaml.safe_load(told("t", "lr", 3e-4, files={"c": text})["c"])
    assert (found["a"], found["b"]) == ({"lr": 3e-4}, 2)


def test_yaml_that_nests_by_aliases_without_end_is_read_quickly():
    text = "a0: &a0 {x: 1}\n" + "".join(
        f"a{n}: &a{n} {{{', '.join(f'k{k}: *a{n - 1}' for k in range(9))}}}\n" for n in range(1, 30)
    )
    assert len(yaml_text.scalars(text)) <= 20_000
    assert len(yaml_text.scalars(text.replace("{x: 1}", "{}"))) == 0
