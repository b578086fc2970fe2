"""Probing the environment that a script trains on, and what that adds to its runs."""

import json
import shutil

import numpy as np
import pytest

from gammadoctor.folders import resource
from tests import events
from tests.probe.tasks import FILE

OWN_LOOP = f"""
import runpy
env = runpy.run_path({FILE!r})["Tank"]("one array")
def train():
    while True:
        env.reset()
        open("model.txt", "w").close()
        while not env.step(env.action_space.sample())[3]: pass
train()
"""
VECTOR = """
import argparse, gymnasium as gym
parser = argparse.ArgumentParser()
parser.add_argument("--gamma", type=float, default=0.995)
parser.add_argument("--vector")
vector = getattr(gym.vector, parser.parse_args().vector)
def make():
    env = gym.wrappers.NormalizeReward(gym.wrappers.ClipAction(gym.make("Pendulum-v1")))
    return gym.wrappers.TransformReward(env, lambda reward: max(reward, -1))
if __name__ == "__main__":
    envs = vector([make] * 2)
    envs.reset()
    while True: envs.step(envs.action_space.sample())
"""
SB3 = """
import sys
from stable_baselines3 import PPO
from stable_baselines3.common import vec_env
from stable_baselines3.common.env_util import make_vec_env
from tasks import Tank
class Doubled(vec_env.VecEnvWrapper):
    def reset(self): return self.venv.reset()
    def step_wait(self):
        seen, rewards, *rest = self.venv.step_wait()
        return seen, 2 * rewards, *rest
if __name__ == "__main__":
    shown = Tank("blind")
    for _ in range(200): shown.reset(), shown.step(shown.action_space.sample())
    kind = vec_env.SubprocVecEnv if "apart" in sys.argv else None
    envs = make_vec_env(lambda: Tank(low=5, high=7, scale=1e4), 2, vec_env_cls=kind)
    envs = vec_env.VecNormalize(Doubled(envs) if "doubled" in sys.argv else envs)
    PPO("MlpPolicy", envs, gamma=0.97, tensorboard_log="logs").learn(10**6).save("model")
"""


@pytest.fixture
def probe(cli, tmp_path):
    def probed(script, *words, options=()):
        (tmp_path / "train.py").write_text(script)
        shutil.copy(FILE, tmp_path)
        command = "--project", tmp_path, *options, "--format=json", "--", "python", "train.py"
        printed = cli("probe", *command, *words)
        assert cli.status == 0, cli.err
        return json.loads(printed)

    return probed


def stalled(folder):
    """Write a run that did not learn, and gives no reason."""
    returns = [-50 + row * 5 % 7 for row in range(200)]
    events.write(folder, events.table({"rollout/ep_rew_mean": returns}, every=10_000))
    return folder


def test_a_home_made_loop_is_probed_and_changes_no_file(probe, tmp_path):
    found = probe(OWN_LOOP)
    assert (found["env"], found["cause"]) == ("Tank", "observation_aliased")
    assert not (tmp_path / "model.txt").exists()


@pytest.mark.parametrize("vector", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_rewards_are_taken_from_beneath_a_normaliser(probe, cli, vector):
    found = probe(VECTOR, "--vector", vector, options=["--gamma=0.995", "--gamma=0.99"])
    bare = cli.json("probe", "Pendulum-v1", "--gamma", 0.995)
    assert found["returns"][0]["mean"] == pytest.approx(bare["returns"][0]["mean"])
    assert (found["gamma"], found["findings"], bare["cause"]) == (0.995, [], "reward_scale")


@pytest.mark.trains
@pytest.mark.parametrize(("how", "times"), [("apart", 1), ("doubled", 2)])
def test_an_sb3_script_is_probed_as_it_would_learn(probe, cli, tmp_path, how, times):
    found = probe(SB3, how)
    assert [each["id"] for each in found["findings"] if each["severity"] != "ok"] == [
        "action_scale"
    ]
    assert (found["gamma"], found["layers"][0]) == (0.97, "VecNormalize")
    bare = cli.json("probe", f"{FILE}:Tank", "--gamma", 0.97)["returns"][0]["mean"]
    assert found["returns"][0]["mean"] == pytest.approx(times * bare, rel=1e-4)
    stalled(tmp_path / "logs/PPO_1"), stalled(tmp_path / "other/PPO_1")
    causes = [cli.json("diagnose", tmp_path / e)["runs"][0]["cause"] for e in ("logs", "other")]
    assert causes == ["action_scale", "undetermined"]


@pytest.mark.parametrize(
    ("script", "said"), [("print(1)", "ended without training"), ("1 / 0", "ZeroDivisionError")]
)
def test_a_command_with_no_environment_is_refused(cli, tmp_path, script, said):
    (tmp_path / "train.py").write_text(script)
    assert said in cli.refusal("probe", "--project", tmp_path, "--", "python", "train.py")


def test_its_fault_leads_a_failed_run_until_the_code_changes(cli, tmp_path):
    run, task = stalled(tmp_path / "runs/a"), shutil.copy(FILE, tmp_path)

    def diagnosed():
        return cli.json("diagnose", run)["runs"][0]

    assert "probe the environment" in diagnosed()["advice"][0]
    cli.json("probe", f"{task}:Tank", "--env-kwarg", "fault=keeps flow", "--from-run", run)
    found = diagnosed()
    assert (found["cause"], found["fixes"][0]["id"]) == ("reset_leaks_state", "reset_all_state")
    assert "a probe of its environment" in found["verdict"]
    with open(task, "a") as file:
        file.write("# Mended.\n")
    assert diagnosed()["cause"] == "undetermined"
    cli.json("probe", f"{task}:Tank", "--from-run", run)
    found = diagnosed()
    assert "found no fault" in found["notices"][-1]["message"]
    assert "probe the environment" not in found["advice"][0]


def test_a_fault_of_one_gamma_is_not_laid_on_a_run_with_another(cli, tmp_path):
    run = stalled(tmp_path / "runs/a")
    cli.json("probe", f"{FILE}:Orchard", "--from-run", run)
    entered = ([], ["--gamma", 0.93], ["--gamma", 0.99])
    causes = [cli.json("diagnose", run, *each)["runs"][0]["cause"] for each in entered]
    assert causes == ["undetermined", "horizon_too_short", "undetermined"]


def test_a_run_that_learned_to_exploit_its_reward_is_warned(cli, tmp_path):
    events.write(tmp_path / "a", events.table({"rollout/ep_rew_mean": np.linspace(-90, -5, 60)}))
    assert cli.json("diagnose", tmp_path / "a")["runs"][0]["severity"] == "ok"
    found = cli.json(
        "probe", f"{FILE}:Corridor", "--env-kwarg=pit=-2", "--from-run", tmp_path / "a"
    )
    assert "at an assumed γ 0.99" in found["verdict"]
    (run,) = cli.json("diagnose", tmp_path / "a")["runs"]
    assert (run["severity"], run["cause"]) == ("warning", "reward_misaligned")
    assert "for an assumed gamma" in run["findings"][0]["evidence"]


def test_a_bare_environment_is_matched_by_name_alone(cli, home):
    def notices():
        (run,) = cli.json("diagnose", resource("demo") / "pendulum-gamma-0.3")["runs"]
        return " ".join(each["message"] for each in run["notices"])

    cli.json("probe", "Pendulum-v1", "--env-kwarg", "g=1")
    assert "A probe" not in notices()
    cli.json("probe", "Pendulum-v1")
    assert "A probe of Pendulum-v1" in notices()
    for each in (home / "probes").iterdir():
        each.write_text('{"version": 1}')
    assert "A probe" not in notices()
