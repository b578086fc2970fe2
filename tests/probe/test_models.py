"""Probing a saved model: its normaliser, its critic, and its two ways of acting."""

import pickle
import shutil

import pytest

from tests.probe.tasks import FILE, Corridor, Sides, Tank

sb3 = pytest.importorskip("stable_baselines3")

import torch  # noqa: E402
from stable_baselines3.common.env_util import make_vec_env  # noqa: E402
from stable_baselines3.common.vec_env import VecNormalize  # noqa: E402

from gammadoctor.worker.probe import normalisers  # noqa: E402


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A model that names the side, and only through its normaliser."""
    folder = tmp_path_factory.mktemp("model")
    envs = VecNormalize(make_vec_env(Sides, 4, seed=0), gamma=0.5)
    model = sb3.PPO("MlpPolicy", envs, 0.01, n_steps=64, gamma=0.5, seed=0).learn(3000)
    model.save(folder / "model")
    envs.save(folder / "stats.pkl")
    return folder


def probed(cli, task, model, *more):
    return cli.json("probe", f"{FILE}:{task}", "--checkpoint", model, "--workers", 1, *more)


def alarms(found):
    return [each["id"] for each in found["findings"] if each["severity"] != "ok"]


def biased(path, bias):
    """Save a model that takes its actions in Corridor with these logits, whatever it sees."""
    model = sb3.PPO("MlpPolicy", Corridor(), seed=0)
    with torch.no_grad():
        model.policy.action_net.weight.zero_()
        model.policy.action_net.bias.copy_(torch.tensor(bias))
    model.save(path)
    return path


def test_its_critic_is_set_beside_raw_returns(cli, saved):
    found = probed(cli, "Sides", saved / "model.zip", "--gamma", 0.5, "--gamma", 0.9)
    own, other = (each["critic"] for each in found["policies"][1]["returns"])
    assert own["predicted"] == pytest.approx(2, abs=0.2) == own["earned"]
    assert other["earned"] > 5 and alarms(found) == []
    assert "stats.pkl" in found["notices"][0]["message"]


def test_without_its_normaliser_it_says_so(cli, saved, tmp_path):
    found = probed(cli, "Sides", shutil.copy(saved / "model.zip", tmp_path))
    assert found["cause"] == "normaliser_missing"
    assert "which here runs from 99 to 101" in found["findings"][0]["evidence"]


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        (["vec_normalize.pkl"], [0]),
        (["Sides-v0/vecnormalize.pkl"], [0]),
        (["model_vecnormalize_100_steps.pkl", "model_vecnormalize_200_steps.pkl"], [1]),
        (["other_stats.pkl", "model_stats.pkl"], [1]),
        (["a.pkl", "b.pkl"], [0, 1]),
    ],
)
def test_the_statistics_are_found_under_any_name(saved, tmp_path, names, wanted):
    (tmp_path / "Sides-v0").mkdir()
    (tmp_path / "replay_buffer.pkl").write_bytes(pickle.dumps([1]))
    for name in names:
        shutil.copy(saved / "stats.pkl", tmp_path / name)
    assert normalisers.beside(tmp_path / "model.zip", 200) == [tmp_path / names[n] for n in wanted]


def test_nothing_in_a_file_beside_the_model_is_run(tmp_path):
    class Normalize:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "vecnormalize.pkl").write_bytes(pickle.dumps(["VecNormalize", Normalize()]))
    assert normalisers.beside(tmp_path / "model.zip", 0) == [] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("bias", "cause"), [([0.0, 9, 0], "worse_than_random"), ([-9, 0.1, 0], "evaluation_gap")]
)
def test_a_model_that_stands_still(cli, tmp_path, bias, cause):
    model = biased(tmp_path / "model.zip", bias)
    kwargs = (f"--env-kwarg={each}" for each in ("has_pit=False", "far=3", "near=0.01"))
    assert probed(cli, "Corridor", model, *kwargs)["cause"] == cause


@pytest.mark.parametrize(("algorithm", "task"), [("SAC", Tank), ("DQN", Corridor)])
def test_an_off_policy_critic_is_read(cli, tmp_path, algorithm, task):
    model = getattr(sb3, algorithm)("MlpPolicy", task(), buffer_size=200, seed=0).learn(120)
    model.save(tmp_path / "model")
    found = probed(cli, task.__name__, tmp_path / "model.zip", "--episodes", 3)
    assert abs(found["policies"][1]["returns"][0]["critic"]["predicted"]) < 5
    assert "normaliser_missing" not in alarms(found)


def test_a_file_that_is_no_model_is_refused(cli):
    assert "not a model" in cli.refusal("probe", "CartPole-v1", "--checkpoint", FILE)
