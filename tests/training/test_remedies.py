"""Each remedy against its mathematics, and the worker's other promises, in this process."""

import numpy as np
import pytest

import gammadoctor
from gammadoctor.trials import catalogue
from tests.environments import FILE, Toy

sb3 = pytest.importorskip("stable_baselines3", reason="needs the train extra")

import torch
from stable_baselines3.common.logger import Logger

from gammadoctor.worker import checkpoints, protocol, steward, training
from gammadoctor.worker import run as worker_run
from gammadoctor.worker.dual_gamma import lambda_returns
from gammadoctor.worker.events import EventLog
from gammadoctor.worker.recorder import Diverged, Recorder
from gammadoctor.worker.shaping import PotentialShaping

torch.set_num_threads(1)
SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 2, "n_envs": 2, "net_arch": [16]}
OFF = {"learning_starts": 20, "buffer_size": 200, "batch_size": 8, "net_arch": [16]}


def spec(settings, name=f"{FILE}:Toy", steps=128, **kwargs):
    env = {"name": name, "kwargs": kwargs, "max_episode_steps": None}
    return {
        "env": env,
        "settings": catalogue.complete(settings),
        "steps": steps,
        "seed": 0,
        "evaluation_episodes": 3,
    }


def build(spec):
    return training.new_model(
        spec, training.normalised(training.training_envs(spec), spec["settings"]), "cpu"
    )


def trained(spec, folder=None):
    model, callbacks = build(spec), training.callbacks(spec)
    model.set_logger(Logger(None, [EventLog(folder)] if folder else []))
    try:
        model.learn(spec["steps"], callbacks)
    finally:
        model.logger.close()
    return model, callbacks


@pytest.mark.parametrize(
    ("settings", "where"),
    [
        (SMALL | {"normalize": True}, {"space": "image"}),
        (SMALL | {"normalize": True, "advantage_gamma": 0.9}, {"space": "dict", "length": 20}),
        ({"algo": "a2c", "value_warmup_steps": 10}, {}),
        (OFF | {"algo": "dqn"}, {"space": "dict"}),
        (OFF | {"algo": "sac", "normalize": True}, {"name": "Pendulum-v1"}),
        (OFF | {"algo": "td3", "action_noise_std": 0.1}, {"name": "Pendulum-v1"}),
    ],
)
def test_every_algorithm_and_policy_trains_resumes_and_scores(tmp_path, settings, where):
    run = spec(settings, **where)
    model, _ = trained(run)
    checkpoints.save(model, tmp_path)
    again = checkpoints.restore(
        protocol.latest_checkpoint(tmp_path), run, training.training_envs(run), "cpu"
    )
    assert again.num_timesteps == model.num_timesteps >= 128
    if settings.get("normalize"):
        assert (
            again.get_vec_normalize_env().ret_rms.var
            == model.get_vec_normalize_env().ret_rms.var
            != 1
        )
    if "buffer_size" in settings:
        assert again.replay_buffer.size() == model.replay_buffer.size()
    assert len(training.evaluate(again.learn(8, reset_num_timesteps=False), run)[0]) == 3


def test_normalising_uses_the_agents_gamma_and_clips_but_scores_stay_raw():
    run = spec(
        SMALL
        | {"norm_reward": True, "gamma": 0.9, "clip_reward": 2, "potential": f"{FILE}:height"},
        length=10,
        prize=500,
    )
    model, _ = trained(run)
    envs = model.get_vec_normalize_env()
    assert (envs.gamma, envs.norm_obs) == (0.9, False)
    assert envs.normalize_reward(np.array([1.0, 1e9])) == pytest.approx([envs.ret_rms.var**-0.5, 2])
    assert training.evaluate(model, run) == ([510] * 3, 0)
    assert {each["r"] for each in model.ep_info_buffer} == {510}


def test_rollout_and_batch_size_set_the_number_of_updates():
    model, _ = trained(spec(SMALL | {"n_steps": 64, "batch_size": 16}, steps=256))
    assert next(iter(model.policy.optimizer.state.values()))["step"] == 2 * 2 * (64 * 2 // 16)


@pytest.mark.parametrize("space", ["box", "image"])
def test_during_warm_up_the_actor_stays_bit_identical(space):
    def changed(steps):
        run = spec(SMALL | {"value_warmup_steps": 128, "ent_coef": 0.1}, steps=steps, space=space)
        before, after = build(run).policy.state_dict(), trained(run)[0].policy.state_dict()
        return {name for name in before if not torch.equal(before[name], after[name])}

    assert changed(128) and all("value_net" in name for name in changed(128))
    assert "action_net.weight" in changed(192)


def test_the_entropy_schedule_is_a_straight_line(tmp_path):
    trained(spec(SMALL | {"ent_coef": 0.1, "ent_coef_final": 0.02}, steps=256), tmp_path)
    assert gammadoctor.read(tmp_path)[0].scalars[
        "train/entropy_coefficient"
    ].values == pytest.approx([0.08, 0.06, 0.04, 0.02])


@pytest.mark.parametrize("ends", ["terminated", "truncated"])
def test_shaping_telescopes(ends):
    env = PotentialShaping(Toy(length=6, ends=ends), lambda seen: 10 * seen[0], 0.9)
    first, _ = env.reset(seed=0)
    steps = [env.step(0) for _ in range(6)]
    added = sum((step[1] - 1) * 0.9**t for t, step in enumerate(steps))
    kept = 0.9**6 * 10 * steps[-1][0][0] if ends == "truncated" else 0
    assert added == pytest.approx(kept - 10 * first[0], abs=1e-5)


def test_a_perfect_long_head_has_no_advantage():
    ones = np.ones((5, 2))
    assert lambda_returns(ones, 100 * ones, 100 * ones[0], 0 * ones, 0.99, 0.95) == pytest.approx(
        100 * ones
    )
    assert lambda_returns(ones, 0 * ones, 0, np.array([[0], [1], [0], [0], [1]]) * ones, 0.5, 1)[
        :, 0
    ] == pytest.approx([1.5, 1, 1.75, 1.5, 1])


def test_each_head_learns_the_value_of_its_own_gamma():
    settings = SMALL | {"gamma": 0.9, "advantage_gamma": 0.5, "learning_rate": 0.02, "n_epochs": 4}
    model, callbacks = trained(spec(settings, steps=3000, length=10))
    seen = np.zeros((1, 2), np.float32)
    assert model.policy.predict_values(torch.as_tensor(seen)).item() == pytest.approx(2, rel=0.1)
    assert callbacks[-1].values(seen).item() == pytest.approx(10, rel=0.1)


def test_the_callback_logs_settings_and_unclipped_gradients_in_a_users_script(tmp_path):
    original = torch.nn.utils.clip_grad_norm_
    model = sb3.PPO(
        "MlpPolicy",
        "Pendulum-v1",
        n_steps=64,
        gamma=0.97,
        tensorboard_log=str(tmp_path),
        device="cpu",
    )
    model.learn(192, callback=Recorder())
    model.logger.close()
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert (diagnosis.settings["gamma"].value, diagnosis.settings["env"].value) == (
        0.97,
        "Pendulum-v1",
    )
    assert diagnosis.signals["gradient_norm"].series.values.min() > model.max_grad_norm
    assert torch.nn.utils.clip_grad_norm_ is original


def test_a_nan_is_logged_before_the_run_dies(tmp_path):
    with pytest.raises(Diverged):
        trained(spec(SMALL, steps=999, length=10, fault="nan", at=100), tmp_path)
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert (diagnosis.outcome, diagnosis.cause, diagnosis.progress.failure[0]) == (
        "non_finite",
        "numerical",
        200,
    )


def test_checkpoints_are_made_on_the_way_and_outlast_a_nan(tmp_path, monkeypatch):
    monkeypatch.setattr(steward, "CHECKPOINT_SECONDS", 0)
    protocol.write_json(
        tmp_path / "spec.json", spec(SMALL, steps=999, length=10, fault="nan", at=100)
    )
    assert worker_run.train(tmp_path, "cpu", lambda _: None, lambda: False)["state"] == "diverged"
    (checkpoint,) = tmp_path.glob("*checkpoint*")
    assert all(
        torch.isfinite(each).all()
        for each in sb3.PPO.load(checkpoint / "model.zip").policy.parameters()
    )


@pytest.mark.parametrize("space", ["image", "dict"])
@pytest.mark.parametrize("size", [50_000, 30])
def test_a_checkpoint_holds_only_the_filled_part_of_the_replay_buffer(tmp_path, space, size):
    run = spec(OFF | {"algo": "dqn", "buffer_size": size}, steps=40, space=space)
    model, _ = trained(run)
    checkpoints.save(model, tmp_path)
    checkpoint = protocol.latest_checkpoint(tmp_path)
    assert (checkpoint / "replay_buffer.pkl").stat().st_size < 200_000
    again = checkpoints.restore(checkpoint, run, training.training_envs(run), "cpu")
    for name in ("observations", "next_observations", "actions", "rewards", "dones", "pos", "full"):
        np.testing.assert_equal(*(getattr(each.replay_buffer, name) for each in (model, again)))
    assert again.learn(20, reset_num_timesteps=False).replay_buffer.pos == 60 % size


def test_a_checkpoint_can_be_probed_when_it_is_named(cli, tmp_path):
    checkpoints.save(trained(spec(SMALL | {"normalize": True}, "CartPole-v1"))[0], tmp_path)
    model = protocol.latest_checkpoint(tmp_path) / "model.zip"
    result = cli.json(
        "probe", "CartPole-v1", "--checkpoint", model, "--episodes", 2, "--workers", 1
    )
    assert [(each["name"], each["episodes"]) for each in result["policies"][:3]] == [
        ("random", 2),
        ("model", 2),
        ("model, sampled", 2),
    ]


def test_a_stop_inside_the_last_rollout_repeats_it(tmp_path):
    protocol.write_json(tmp_path / "spec.json", spec(SMALL | {"n_envs": 1}, steps=1, length=10))
    assert worker_run.train(tmp_path, "cpu", lambda _: None, lambda: True) == {
        "state": "stopped",
        "step": 0,
    }
    worker_run.train(tmp_path, "cpu", lambda _: None, lambda: False)
    assert sb3.PPO.load(protocol.latest_checkpoint(tmp_path) / "model.zip")._n_updates == 2


def test_a_factorys_own_normaliser_does_not_reach_the_score_or_the_log(tmp_path):
    (tmp_path / "e.py").write_text(
        "import gymnasium as gym\n"
        "make = lambda: gym.wrappers.NormalizeReward(gym.make('MountainCar-v0'))\n"
    )
    run = spec(SMALL, f"{tmp_path}/e.py:make", steps=448)
    model, _ = trained(run)
    assert training.evaluate(model, run)[0] == [-200] * 3
    assert {each["r"] for each in model.ep_info_buffer} == {-200}


@pytest.mark.parametrize(("limit", "returns", "cut"), [(None, [50] * 3, 3), (80, [70] * 9, 0)])
def test_scoring_cuts_only_episodes_with_no_limit_and_says_so(monkeypatch, limit, returns, cut):
    monkeypatch.setattr(training, "LONGEST_EVALUATION", 50)
    run = spec(SMALL | {"n_envs": 1}, length=70) | {"evaluation_episodes": 9}
    run["env"]["max_episode_steps"] = limit
    assert training.evaluate(build(run), run) == (returns, cut)
