"""Trains, stops, resumes and scores each set-up on the emulated GPU, and prints how each ended."""

import json
import os
import sys
import traceback
from pathlib import Path

import pytest
import torch

from gammadoctor.trials import catalogue
from gammadoctor.worker import protocol, run, steward, training
from tests.environments import FILE
from tests.training import emulated_gpu  # noqa: F401

ON = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "net_arch": [8]}
OFF = {"learning_starts": 24, "buffer_size": 99, "batch_size": 4, "net_arch": [8], "train_freq": 4}
TOY, PENDULUM = f"{FILE}:Toy", "Pendulum-v1"
SET_UPS = {
    "ppo": (ON | {"normalize": True, "target_kl": 0.01}, PENDULUM, {}),
    "ppo on images": (ON, TOY, {"space": "image"}),
    "a2c": ({"algo": "a2c", "net_arch": [8]}, TOY, {"space": "dict"}),
    "dqn": (OFF | {"algo": "dqn", "normalize": True}, TOY, {}),
    "sac": (OFF | {"algo": "sac"}, PENDULUM, {}),
    "td3": (OFF | {"algo": "td3", "action_noise_std": 0.1}, PENDULUM, {}),
    "ddpg": (OFF | {"algo": "ddpg"}, PENDULUM, {}),
    "gSDE": (ON | {"use_sde": True, "sde_sample_freq": 4}, PENDULUM, {}),
    "warm-up": (ON | {"value_warmup_steps": 20}, TOY, {}),
    "two gammas": (ON | {"advantage_gamma": 0.9}, TOY, {"space": "dict"}),
    "entropy schedule": (ON | {"ent_coef": 0.1, "ent_coef_final": 0.0}, TOY, {}),
    "shaping": (ON | {"potential": f"{FILE}:height", "reward_multiplier": 2}, TOY, {}),
    "float64 on MPS": (ON, f"{FILE}:precise", {}),
}


def ending(folder, settings, name, kwargs):
    folder.mkdir()
    env = {"name": name, "kwargs": kwargs, "max_episode_steps": 10}
    spec = {"settings": catalogue.complete(settings), "env": env, "steps": 64, "seed": 0}
    protocol.write_json(folder / "spec.json", spec | {"evaluation_episodes": 1})
    told = {"step": 0}
    first = run.train(folder, "emulated", told.update, lambda: told["step"] >= 40)
    return [
        first["state"],
        run.train(folder, "emulated", told.update, bool)["state"],
        told["device"],
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    steward.REPORT_SECONDS = 0
    there = torch.ones(2, device="emulated")
    with pytest.raises(RuntimeError, match="two devices"):
        there.add(torch.ones(2))
    with pytest.raises(TypeError, match="NumPy"):
        there.numpy()
    endings = {}
    for title, set_up in SET_UPS.items():
        if "MPS" in title:
            os.environ["EMULATE_MPS"], training.WITHOUT_FLOAT64 = "1", "emulated"
        try:
            endings[title] = ending(Path(sys.argv[1], title), *set_up)
        except Exception:
            endings[title] = traceback.format_exc()
    print(json.dumps(endings))
