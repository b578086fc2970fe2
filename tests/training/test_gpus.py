"""What can be shown of the GPU path without one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gammadoctor.model.errors import InputError
from gammadoctor.runtime import provision, slurm
from gammadoctor.runtime.interpreters import Interpreter
from gammadoctor.runtime.slurm import Cluster
from gammadoctor.trials import devices

HERE, GB = Path(__file__).parent, 1 << 30
SCRIPT = """
import emulated_gpu
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
envs = make_vec_env("Pendulum-v1", env_kwargs={"max_episode_steps": 8})
model = PPO("MlpPolicy", envs, n_steps=16, batch_size=16, n_epochs=1, device="emulated").learn(48)
model.save("model")
PPO.load("model", device="emulated").predict(envs.reset())
"""


@pytest.mark.trains
def test_every_algorithm_and_remedy_on_a_device_as_strict_as_cuda(tmp_path):
    words = [sys.executable, "-m", "tests.training.on_the_emulator", tmp_path]
    done = subprocess.run(words, cwd=HERE.parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    endings = json.loads(done.stdout.splitlines()[-1])
    assert endings and endings == {each: ["stopped", "finished", "emulated"] for each in endings}


@pytest.mark.trains
def test_a_script_with_its_remedies_on_that_device(cli, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    shutil.copy(HERE / "emulated_gpu.py", tmp_path)
    remedies = ("normalize=true", "advantage_gamma=0.9", "value_warmup_steps=16")
    options = "--project", tmp_path, *(f"--set={each}" for each in remedies), "--format=json"
    job = json.loads(cli("train", *options, "--wait", "--", sys.executable, "train.py"))
    assert (job["state"], job["runs"][0]["device"], job["notices"]) == ("finished", "emulated", [])


def cards(*free):
    names = [f"cuda:{number}" for number in range(len(free))]
    return Interpreter("", {}, dict.fromkeys(names, "A card"), dict(zip(names, free, strict=True)))


@pytest.mark.parametrize(
    ("free", "order"),
    [
        ((3 * GB, 70 * GB, 40 * GB), ("cuda:1", "cuda:2")),
        ((20 * GB, 20 * GB), ("cuda:0", "cuda:1")),
        ((0, GB), ("cuda:1",)),
    ],
)
def test_the_card_with_most_room_comes_first_and_a_busy_one_is_left_alone(free, order):
    assert devices.place("cuda", (), False, lambda: cards(*free)).devices == order
    assert devices.place("cuda:0", (), False, lambda: cards(*free)).devices == ("cuda:0",)


def test_slurm_is_not_asked_for_gpus_that_would_go_unused():
    able, unable = (Interpreter("python", {"torch": "2.8"}, {}, {}, each) for each in (True, False))
    assert devices.on_cluster("auto", Cluster(gpus=1), able, True).devices == ("cuda",)
    assert devices.on_cluster("auto", Cluster(gpus=2), able, False).devices == ("cuda",)
    with pytest.raises(InputError, match="trains on one GPU"):
        devices.on_cluster("auto", Cluster(gpus=2), able, True)
    with pytest.raises(InputError, match="built for the CPU"):
        devices.on_cluster("auto", Cluster(gpus=1), unable, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell")
def test_what_slurm_is_told(tmp_path, monkeypatch):
    for name in ("sbatch", "squeue"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$* $SQUEUE_STATES" >{tmp_path}/told\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("SQUEUE_STATES", "RUNNING")
    cluster = slurm.checked(Cluster(memory="16GB", account="lab-a", qos="long"))
    slurm.submit("job", cluster, ["python"], [0], tmp_path, "/")
    assert "--mem=16G --account=lab-a --qos=long" in (tmp_path / "told").read_text()
    slurm.alive("job", "python")
    told = (tmp_path / "told").read_text()
    assert "--all" in told and "RUNNING" not in told
    with pytest.raises(InputError, match="16G"):
        slurm.checked(Cluster(memory="plenty"))


@pytest.mark.parametrize(
    ("installed", "wanted", "is_replaced"),
    [("2.8+cpu", "cu128", True), ("2.8+cu128", "cu128", False), ("2.8+cpu", "default", False)],
)
def test_another_build_of_torch_replaces_the_one_installed(installed, wanted, is_replaced):
    assert ("--reinstall-package=torch" in provision.options(wanted, installed)) == is_replaced
