"""Settings that Sacred, Weights & Biases and Genesis keep."""

import json
import os
import pickle
from datetime import UTC, datetime

import pytest

from tests.events import EPOCH, diagnosed, healthy_ppo

BEGUN = EPOCH + 2.048  # The time of a test log's first event.


def gamma(folder):
    setting = diagnosed(folder, healthy_ppo()).horizon.gamma
    return setting.value if setting.known else None


def sacred(folder, start, **config):
    folder.mkdir(parents=True)
    time = datetime.fromtimestamp(start, UTC).replace(tzinfo=None).isoformat()
    (folder / "run.json").write_text(json.dumps({"start_time": time}))
    (folder / "config.json").write_text(json.dumps(config))


def test_sacred_is_paired_by_time_and_name(tmp_path):
    sacred(tmp_path / "sacred/1", BEGUN - 60, name="qmix", gamma=0.1)
    sacred(tmp_path / "sacred/2", BEGUN - 0.2, name="vdn", gamma=0.2)
    sacred(tmp_path / "sacred/qmix/3m/1", BEGUN - 0.3, name="qmix", gamma=0.3)
    assert gamma(tmp_path / "tb_logs/qmix__2025-01-01") == 0.3


def test_sacred_runs_that_began_together_are_not_guessed_between(tmp_path):
    for number in (1, 2):
        sacred(tmp_path / f"sacred/{number}", BEGUN, name="qmix", gamma=number / 10)
    diagnosis = diagnosed(tmp_path / "tb_logs/qmix__2025-01-01", healthy_ppo())
    assert not diagnosis.horizon.gamma.known and "2 Sacred runs" in diagnosis.notices[0]


def test_wandb_is_paired_by_its_run_id(tmp_path):
    for name, value in (("ab12cd34", 0.9), ("zz98yy76", 0.8)):
        files = tmp_path / f"wandb/run-20250101_120000-{name}/files"
        files.mkdir(parents=True)
        (files / "config.yaml").write_text(f"gamma:\n  desc: null\n  value: {value}\nnote:\n")
    assert gamma(tmp_path / "runs/zz98yy76/PPO_1") == 0.8
    assert gamma(tmp_path / "runs/other/PPO_1") is None


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_genesis_settings_are_read_and_nothing_is_run(tmp_path, protocol):
    parts = [{"trap": Trap(tmp_path / "sprung"), "sizes": (1, 2)}, {"algorithm": {"gamma": 0.97}}]
    (tmp_path / "cfgs.pkl").write_bytes(pickle.dumps(parts, protocol))
    assert gamma(tmp_path) == 0.97
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("data", [b"", b"\x80\x04u.", b"h\x05.", pickle.dumps({"a": [1, 2]})[:-4]])
def test_a_damaged_pickle_gets_a_notice(tmp_path, data):
    (tmp_path / "cfgs.pkl").write_bytes(data)
    assert "cfgs.pkl was not used" in diagnosed(tmp_path, healthy_ppo()).notices[0]
