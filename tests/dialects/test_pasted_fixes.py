"""Fixes pasted into real Stable-Baselines3 scripts."""

import textwrap
import warnings

import numpy as np
import pytest

from benchmarks.pasted_fixes import harness, speller
from gammadoctor.dialects.spell import spell

pytestmark = pytest.mark.trains

ALGORITHMS = ("PPO", "A2C", "SAC", "TD3", "DDPG", "DQN")
IMPORTS = """
import gymnasium as gym
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import callbacks, env_util, envs, vec_env
def plain():
    return gym.make("Pendulum-v1", max_episode_steps=5)
def vectorised():
    return env_util.make_vec_env(plain, n_envs=2)
def normalizing(**options):
    return vec_env.VecNormalize(vectorised(), **options)
def images():
    return envs.FakeImageEnv(screen_height=40, screen_width=40)
def evaluating(env):
    return callbacks.EvalCallback(env, eval_freq=4, n_eval_episodes=1, verbose=0)
"""
PPO = 'PPO("MlpPolicy", env, gamma=0.9, n_steps=8, batch_size=8, n_epochs=1)'
SAC = 'SAC("MlpPolicy", env, gamma=0.9, learning_starts=12, batch_size=4, buffer_size=99)'


def trainer_for(algorithm):
    from benchmarks.pasted_fixes.checks import sb3

    return next(each for each in sb3.trainers() if each.name == algorithm)


def trained(changes, environment, model=PPO, callback_first=False):
    """Paste a fix into a script that evaluates as it trains; return its model and callback."""
    fix = spell(speller.set_up_of(speller.read(["time/fps", "train/clip_range"])), changes, 0.01)
    body = [f"env, eval_env = {environment}, {environment}", f"model = {model}", fix]
    body.insert(1 if callback_first else 3, "callback = evaluating(eval_env)")
    body.append("return model.learn(16, callback=callback), callback")
    script = {}
    exec(IMPORTS + "def main():\n" + textwrap.indent("\n".join(body), "    "), script)
    with warnings.catch_warnings(action="ignore"):
        return script["main"]()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_fix_is_obeyed(algorithm):
    trainer = trainer_for(algorithm)
    fixes = speller.fixes(trainer.tags, trainer.saved, trainer.files)
    assert {"gamma", "learning_rate", "norm_reward"} <= set(fixes[-1][0])
    assert list(harness.faults(trainer, fixes)) == []


@pytest.mark.parametrize(
    ("changes", "text", "fault"),
    [
        ({"gae_lambda": 0.8}, "model = SAC(policy, env, gae_lambda=0.8)", "refused"),
        ({"ent_coef": 0.1}, "model = SAC(policy, env, ent_coef='auto_0.1')", "not 0.1"),
        ({"gamma": 0.99}, "model = SAC(policy, env, gamma=0.99)", "proves nothing"),
    ],
)
def test_the_check_can_fail(changes, text, fault):
    (found,) = harness.faults(trainer_for("SAC"), [(changes, text)])
    assert fault in found


@pytest.mark.parametrize("callback_first", [False, True])
@pytest.mark.parametrize(
    ("environment", "model"),
    [
        ("plain()", PPO),
        ("vectorised()", PPO),
        ("plain()", SAC),
        ("images()", PPO.replace("Mlp", "Cnn")),
    ],
    ids=["plain", "vectorised", "off-policy", "images"],
)
def test_normalised_rewards_train_beside_an_eval_callback(environment, model, callback_first):
    model, callback = trained({"norm_reward": True}, environment, model, callback_first)
    normalizer = model.get_vec_normalize_env()
    assert (normalizer.norm_reward, normalizer.norm_obs, normalizer.gamma) == (True, False, 0.9)
    assert normalizer.ret_rms.count >= 16
    assert np.isfinite(callback.last_mean_reward)
    assert model.ep_info_buffer  # Returns are still logged.


def test_normalising_rewards_keeps_the_normaliser_of_observations():
    model, _ = trained({"norm_reward": True}, "normalizing(norm_reward=False)")
    normalizer = model.get_env()
    assert (normalizer.norm_reward, normalizer.norm_obs) == (True, True)
    assert not hasattr(normalizer.venv, "ret_rms")


@pytest.mark.parametrize("environment", ["plain()", "normalizing(norm_obs=False)"])
def test_evaluation_gets_the_statistics_of_the_observations(environment):
    model, callback = trained({"norm_obs": True}, environment)
    assert model.get_env().obs_rms.count >= 16
    assert callback.eval_env.obs_rms.count == model.get_env().obs_rms.count


def test_the_recipe_needs_no_evaluation():
    assert (
        trainer_for("PPO")
        .build(spell(speller.set_up_of(speller.read(["time/fps"])), {"norm_reward": True}, 0.01))
        .get_env()
        .norm_reward
    )
