"""Stable-Baselines 2. Needs Python 3.7, TensorFlow 1.15, and mpi4py for PPO1, TRPO and DDPG."""

from functools import partial

import gym
import stable_baselines

from benchmarks.pasted_fixes.harness import Trainer

TAGS = {
    "PPO2": "input_info/old_value_pred",
    "PPO1": "loss/clip_factor",
    "TRPO": "input_info/kl_clip_range",
    "A2C": "loss/value_function_loss",
    "SAC": "loss/ent_coef",
    "TD3": "loss/qf1_loss",
    "DQN": "loss/td_error",
    "DDPG": "Adam_mpi/critic_loss",
}
ROLLOUT = {"timesteps_per_actorbatch": 512}  # PPO1's, which its minibatch must fit into.


def attribute(*names):
    """Read the first of these attributes that the model has, if it is a number."""

    def read(model):
        value = next(getattr(model, name) for name in names if hasattr(model, name))
        if callable(value):  # Training turns a learning rate into a schedule.
            return value(1)
        return None if value == "auto" else value

    return read


def _normalizes(name, model):
    return getattr(model.get_vec_normalize_env(), name, False)


READERS = {
    "gamma": attribute("gamma"),
    "gae_lambda": attribute("lam"),
    "learning_rate": attribute("optim_stepsize", "critic_lr", "learning_rate"),
    "ent_coef": attribute("entcoeff", "ent_coef"),
    "target_kl": attribute("max_kl"),
    "batch_size": attribute("optim_batchsize", "batch_size"),
    "tau": attribute("tau"),
    "target_update_interval": attribute("target_update_interval", "target_network_update_freq"),
    "learning_starts": attribute("learning_starts"),
    "norm_reward": partial(_normalizes, "norm_reward"),
    "norm_obs": lambda m: getattr(m, "normalize_observations", _normalizes("norm_obs", m)),
}


def build(name, text):
    """Run the fix, and train for a few steps if it changed the environment."""
    kind = partial(getattr(stable_baselines, name), _init_setup_model="set_env" in text)
    if name == "PPO1":
        kind = partial(kind, **ROLLOUT)
    task = "CartPole-v1" if name == "DQN" else "Pendulum-v0"
    script = {name: kind, "policy": "MlpPolicy", "env": gym.make(task), "eval_env": gym.make(task)}
    if not text.startswith("model = "):
        script["model"] = kind("MlpPolicy", script["env"])
    exec(text, script)
    if "set_env" in text:
        callback = stable_baselines.common.callbacks.EvalCallback(
            script["eval_env"], eval_freq=100, n_eval_episodes=1
        )
        script["model"].learn(130, callback=callback)
    return script["model"]


def trainers():
    for name, tag in TAGS.items():
        tags = ["episode_reward", "input_info/rewards", tag]
        yield Trainer(name, tags, partial(build, name), READERS, ROLLOUT)
