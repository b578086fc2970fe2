"""Checks the CUDA path (train, checkpoint, resume, out of memory), and times CPU against GPU.

usage: python benchmarks/cuda_check.py [--device cuda]        (about five minutes)

`--device cpu` rehearses all but running out of memory. The timings are what the thresholds in
gammadoctor/trials/devices.py should be set from.
"""

import argparse
import sys
import time

import gymnasium as gym
import numpy as np
from common import scratch_home

from gammadoctor.jobs import control, progress
from gammadoctor.model.environment import Environment
from gammadoctor.model.errors import InputError
from gammadoctor.runtime.interpreters import Interpreter
from gammadoctor.trials import devices, launching
from gammadoctor.trials.request import Request

PIXELS = f"{__file__}:Pixels"
SETUPS = {
    "PPO, 64 wide": ("Pendulum-v1", {"n_envs": 8, "n_steps": 256, "batch_size": 256}),
    "PPO, 256 wide": (
        "Pendulum-v1",
        {"n_envs": 8, "n_steps": 256, "batch_size": 256, "net_arch": [256, 256]},
    ),
    "PPO, 512 wide": (
        "Pendulum-v1",
        {"n_envs": 8, "n_steps": 256, "batch_size": 256, "net_arch": [512, 512]},
    ),
    "SAC": ("Pendulum-v1", {"algo": "sac"}),
    "DQN": ("CartPole-v1", {"algo": "dqn"}),
    "PPO, CNN": (PIXELS, {"n_envs": 8, "n_steps": 32, "n_epochs": 4, "batch_size": 256}),
}


class Pixels(gym.Env):
    """Atari-sized frames. With `hog`, it asks the GPU for more memory than any has."""

    observation_space = gym.spaces.Box(0, 255, (84, 84, 4), np.uint8)
    action_space = gym.spaces.Discrete(4)

    def __init__(self, hog=False):
        self.hog, self.steps, self.frame = hog, 0, self.observation_space.sample()

    def reset(self, **_):
        return self.frame, {}

    def step(self, action):
        self.steps += 1
        if self.hog and self.steps > 50:
            sys.modules["torch"].empty(1 << 44, device="cuda")
        return self.frame, float(action == 0), False, self.steps % 100 == 0, {}


def launch(name, settings, device, **kwargs):
    return launching.launch(
        Request(
            "train",
            environment=Environment(name, kwargs),
            settings=settings,
            steps=10**9,
            python=sys.executable,
            device=device,
        )
    )


def until(job, condition):
    while not condition(run := progress.of(job).runs[0]):
        assert run.state in ("queued", "running"), run
        time.sleep(0.2)
    return run


def rate(name, settings, device, seconds=15):
    job = launch(name, settings, device)
    until(job, lambda run: run.rate)
    time.sleep(seconds)
    run = until(job, lambda run: run.rate)
    control.stop(job)
    assert run.device.startswith(device), run
    return job, run.rate


def main(device):
    for title, (name, settings) in SETUPS.items():
        on_cpu = rate(name, settings, "cpu")[1]
        job, on_device = rate(name, settings, device)
        stopped = progress.of(job).runs[0]
        assert stopped.state == "stopped" and any(stopped.folder.glob("checkpoint-*"))
        control.resume(job)
        until(job, lambda run, step=stopped.step: run.state == "running" and run.step > step)
        control.stop(job)
        auto = devices.place(
            "auto", [job.settings], name == PIXELS, lambda: Interpreter("", {}, {"cuda:0": ""})
        ).devices[0]
        print(
            f"{title}: cpu {on_cpu:,.0f} steps/s, {device} {on_device:,.0f}; resumed; auto picks "
            f"{auto}",
            flush=True,
        )
    if device != "cpu":
        job = launch(PIXELS, SETUPS["PPO, CNN"][1], device, hog=True)
        error = until(job, lambda run: run.state == "failed").error
        assert "GPU ran out of memory" in error, error
        print(f"out of memory: {error}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    with scratch_home():
        try:
            main(parser.parse_args().device)
        except InputError as error:
            sys.exit(str(error))
