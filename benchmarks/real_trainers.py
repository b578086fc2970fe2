"""Runs short trials of other people's trainers, unedited, and checks that each change arrives.

usage: python benchmarks/real_trainers.py NAME=PYTHON...        (about a minute each)

Each PYTHON has that trainer installed. In CleanRL 1.2, PPO and SAC need gym 0.23, NumPy 1 and
Stable-Baselines3 1.2, and DQN needs Gymnasium 0.29 and Stable-Baselines3 2.
"""

import sys
from pathlib import Path

from common import scratch_home

import gammadoctor

RL_GAMES = """
import sys, yaml
import gymnasium as gym
from rl_games.common import env_configurations, vecenv
from rl_games.torch_runner import Runner

class CartPoles:
    def __init__(self, name, count, **_):
        self.envs = gym.make_vec("CartPole-v1", count, "sync", {"autoreset_mode": "SameStep"})
    def reset(self):
        return self.envs.reset()[0]
    def step(self, actions):
        seen, reward, ended, cut, _ = self.envs.step(actions)
        return seen, reward, ended | cut, {}
    def set_train_info(self, *_):
        pass
    def get_env_state(self):
        pass
    def get_env_info(self):
        spaces = self.envs.single_observation_space, self.envs.single_action_space
        return dict(zip(("observation_space", "action_space"), spaces))

vecenv.register("CARTPOLES", CartPoles)
env_configurations.register("CartPole-v1", {"vecenv_type": "CARTPOLES"})
config = yaml.safe_load(open(sys.argv[1]))
config["params"]["config"].update(device="cpu", max_epochs=15, torch_compile=False)
runner = Runner()
runner.load(config)
runner.run({"train": True})
"""
# The command, the baseline's settings, the arm's changes, and the steps.
CASES = {
    "cleanrl-ppo": ("-m cleanrl.ppo", {}, {"norm_reward": True, "batch_size": 256}, 3000),
    "cleanrl-dqn": ("-m cleanrl.dqn", {"learning_starts": 500}, {"gamma": 0.5}, 3000),
    "cleanrl-sac": (
        "-m cleanrl.sac_continuous_action --env-id Pendulum-v1",
        {"learning_starts": 500},
        {"ent_coef": 0.1, "learning_rate": 0.002},
        800,
    ),
    "zoo": (
        "-m rl_zoo3.train --algo ppo --env CartPole-v1 --eval-freq 2000",
        {},
        {"learning_rate": 1e-4, "norm_reward": True},
        4000,
    ),
    "rl_games": ("train.py {configs}/ppo_cartpole.yaml", {}, {"gae_lambda": 0.5}, None),
    "sample-factory": (
        "-m sf_examples.train_gym_env --env=CartPole-v1 --device=cpu --serial_mode=True "
        "--num_workers=1 --experiment_summaries_interval=1",
        {},
        {"gamma": 0.5},
        40_000,
    ),
}


def trial(name, python, project):
    words, settings, changes, steps = CASES[name]
    configs = next(Path(python).parents[1].glob("lib/*/site-packages/rl_games/configs"), "")
    command = [python, *words.format(configs=configs).split()]
    request = gammadoctor.Request(
        "cure", command, project, settings=settings, changes=changes, steps=steps, seeds=2
    )
    return gammadoctor.job(gammadoctor.launch(request), wait=True)


if __name__ == "__main__":
    failures = 0
    with scratch_home() as folder:
        (project := folder / "project").mkdir()
        (project / "train.py").write_text(RL_GAMES)
        for name, python in (each.split("=") for each in sys.argv[1:]):
            try:
                job = trial(name, python, project)
            except gammadoctor.InputError as error:
                job = {
                    "state": "refused",
                    "summary": str(error),
                    "arms": [{"code": ""}],
                    "notices": [],
                }
            failures += job["state"] != "finished" or len(list(project.iterdir())) != 1
            print(f"{name}: {job['summary']}\n{job['arms'][-1]['code']}")
            print(*(each["message"] for each in job["notices"]), "", sep="\n")
    sys.exit(bool(failures))
