"""Tables as runs, and beside the event files of the same training."""

import json

import numpy as np
import pytest

import gammadoctor
from gammadoctor.logs.loader import Logs, load
from gammadoctor.logs.tables import rows
from gammadoctor.model.errors import InputError
from gammadoctor.report import as_csv
from tests.events import EPOCH, ramp, scalar, write

RETURN = "rollout/ep_rew_mean"
REWARDS = np.round(np.random.default_rng(0).normal(np.arange(200.0), 5), 6)
MEANS = [float(REWARDS[max(0, n - 100) : n].mean()) for n in range(10, 201, 10)]
STEPS = list(range(100, 2001, 100))


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def monitor(path, rewards=REWARDS, start=EPOCH - 0.5):
    lines = "".join(f"{reward},10,{n}\n" for n, reward in enumerate(rewards, 1))
    return save(path, f'#{{"t_start": {start}, "env_id": "None"}}\nr,l,t\n{lines}')


def progress(path):
    lines = "".join(f"{m},{s},{s // 10},{1 / s}\n" for m, s in zip(MEANS, STEPS, strict=True))
    return save(path, f"{RETURN},time/total_timesteps,time/time_elapsed,train/value_loss\n{lines}")


def evaluations(path, shift=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, timesteps=STEPS, results=[[m + shift] * 3 for m in MEANS])


def log(folder, **tags):
    curves = {"train/value_loss": [1 / step for step in STEPS], **tags}
    events = [
        scalar(tag, step, values[n], EPOCH + step / 10)
        for n, step in enumerate(STEPS)
        for tag, values in curves.items()
    ]
    write(folder, events)


def names(path):
    return [run.path.relative_to(path).as_posix() for run in load([path])]


def test_progress_has_tensorboards_tags_and_the_monitors_start(tmp_path):
    progress(tmp_path / "progress.csv")
    monitor(tmp_path / "monitor/0.monitor.csv")
    (run,) = load([tmp_path])
    assert (run.path, run.launches, run.points) == (tmp_path, (EPOCH - 0.5,), 40)
    assert run.scalars[RETURN].steps.tolist() == STEPS
    assert run.scalars[RETURN].values.tolist() == MEANS


def test_monitors_side_by_side_give_the_mean_of_the_last_100_episodes(tmp_path):
    monitor(tmp_path / "0.monitor.csv", REWARDS[::2])
    monitor(tmp_path / "1.monitor.csv", REWARDS[1::2])
    monitor(tmp_path / "eval/monitor.csv", [1, 2, 3])
    (run,) = load([tmp_path])
    assert run.scalars[RETURN].values[9::10] == pytest.approx(MEANS)
    assert run.scalars[RETURN].steps[-1] == 2000


def test_monitors_of_two_trainings_are_two_attempts(tmp_path):
    monitor(tmp_path / "0.monitor.csv", start=EPOCH + 9000)
    monitor(tmp_path / "1.monitor.csv", start=EPOCH)
    assert [(r.attempt, *r.launches) for r in load([tmp_path])] == [(1, EPOCH), (2, EPOCH + 9000)]


def test_tables_of_a_logged_training_are_no_second_run(tmp_path):
    log(tmp_path / "tb/a/b/c/PPO_1", **{RETURN: MEANS, "eval/mean_reward": MEANS})
    monitor(tmp_path / "logs/ppo/0.monitor.csv")
    monitor(tmp_path / "early/monitor.csv", start=EPOCH - 20)
    evaluations(tmp_path / "results/evaluations.npz")
    progress(tmp_path / "csv/progress.csv")
    (run,) = load([tmp_path])
    assert (run.name, run.points, run.notices) == ("PPO_1", 60, ())


def test_tables_of_other_trainings_are_runs(tmp_path):
    log(tmp_path / "logs/PPO_1", **{RETURN: MEANS, "eval/mean_reward": MEANS})
    evaluations(tmp_path / "logs/evaluations.npz", shift=0.123)
    monitor(tmp_path / "later/monitor.csv", REWARDS + 0.321, start=EPOCH + 9000)
    save(tmp_path / "logs/summary.csv", "run,gamma,mean_reward\na,0.9,3\n")
    assert names(tmp_path) == ["later", "logs/PPO_1", "logs"]


@pytest.mark.parametrize(
    ("table", "tags", "added"),
    [
        (lambda top: progress(top / "PPO_1/progress.csv"), {}, RETURN),
        (lambda top: progress(top / "a/b/c/progress.csv"), {}, RETURN),
        (lambda top: monitor(top / "monitor.csv"), {"time/fps": STEPS}, RETURN),
        (lambda top: monitor(top / "monitor.csv"), {}, "monitor/episode_return"),
        (lambda top: evaluations(top / "evaluations.npz"), {}, "eval/mean_reward"),
    ],
)
def test_a_missing_return_is_filled_in_and_not_counted(tmp_path, table, tags, added):
    log(tmp_path / "PPO_1", **tags)
    table(tmp_path)
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert diagnosis.run.points == 20 * (1 + len(tags))
    assert diagnosis.run.scalars[added].values[-1] == pytest.approx(MEANS[-1])
    assert diagnosis.outcome == "learned"


def test_a_table_stands_in_for_an_empty_event_file(tmp_path):
    write(tmp_path, [])
    monitor(tmp_path / "monitor.csv")
    assert names(tmp_path) == ["."]


def test_rllib_progress(tmp_path):
    header = "episode_reward_mean,timesteps_total,training_iteration,timestamp,time_total_s,hist\n"
    save(tmp_path / "progress.csv", f'{header}nan,40,1,1005,5,[]\n2.5,80,2,1009,9,"[2, 3]"\n')
    (run,) = load([tmp_path])
    assert (run.tags, run.launches) == (
        ("ray/tune/episode_reward_mean", "ray/tune/timesteps_total"),
        (1000,),
    )
    assert run.scalars["ray/tune/episode_reward_mean"].steps.tolist() == [80]


def test_checkpoints_are_one_run_and_none_beside_its_event_file(tmp_path):
    history = [
        {"step": s, "reward": m, "eval_reward": 1} for s, m in zip(STEPS, MEANS, strict=True)
    ]
    for count in (5, 20):
        state = json.dumps({"log_history": history[:count]})
        save(tmp_path / f"checkpoint-{count}/trainer_state.json", state)
    (run,) = load([tmp_path])
    assert (run.path, run.tags, run.points) == (tmp_path, ("eval/reward", "train/reward"), 40)
    log(tmp_path / "runs/today", **{"train/reward": MEANS})
    assert names(tmp_path) == ["runs/today"]


def test_downloads_are_grouped_by_their_names_or_their_times(tmp_path):
    for number, (name, time) in enumerate(
        (
            ("run-PPO_1-tag-rollout_ep_rew_mean", 0),
            ("run-PPO_1-tag-train_value_loss (1)", 0),
            ("run-PPO_2-tag-ray_tune_env_runners_episode_len_mean", 0),
            ("td3/reward", 0),
            ("td3/loss", 1),
            ("two/a_reward", 0),
            ("two/b_reward", 900),
        )
    ):
        lines = f"{EPOCH + time},1,{number}\n{EPOCH + time + 9},2,{number}.5\n"
        save(tmp_path / f"{name}.csv", f"Wall time,Step,Value\n{lines}")
    assert {run.path.name: run.tags for run in load([tmp_path])} == {
        "PPO_1": (RETURN, "train/value_loss"),
        "PPO_2": ("ray/tune/env_runners/episode_len_mean",),
        "td3": ("loss", "reward"),
        "a_reward": ("a_reward",),
        "b_reward": ("b_reward",),
    }


def test_an_export_reads_back_and_is_left_out_beside_its_logs(tmp_path):
    write(tmp_path / "a", ramp(range(10, 151, 10), "=1+1"))
    write(tmp_path / "a", ramp(range(110, 201, 10), "=1+1", time=EPOCH + 99), 1)
    log(tmp_path / "b")
    file = save(tmp_path / "all.csv", "".join(as_csv.scalars(load([tmp_path]))))
    a, b = load([file])
    assert (a.path, a.points, a.restarts, b.points) == (file / "a", 25, {"=1+1": [110]}, 20)
    assert names(tmp_path) == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffr,l,t\r\n1.5,10,1\r\n\r\n2.5,10,2\r\n,,\r\n",
        '"#{""t_start"": 5}";;\nr;l;t\n1,5;10;1\n2,5;10;2\n',
        "My run\n\nR\tL\tT\n1.5\t10\t1\n2.5\t10\t2\n3.",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    (run,) = load([save(tmp_path / "monitor.csv", text)])
    assert run.scalars[RETURN].values.tolist() == [1.5, 2]


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("a.csv", "x,y\n1,2\n", "no header that gammadoctor knows"),
        ("a.csv", "r,l,t\n1,ten,1\n", "line 2 has 'ten' under l"),
        ("a.csv", "r,l,t\n1,5,10,1\n", "line 2 has more cells"),
        ("a.csv", "Wall time,Step,Value\n1,1.5,1\n", "not a number of steps"),
        ("a.csv", "r,l,t\n" + "1,1,1\n" * 200_000, "larger than 1 MB"),
        ("trainer_state.json", "[" * 100_000, "not valid JSON"),
        ("evaluations.npz", "nothing", "damaged"),
        ("a.csv", "Run,Tag,Step,Wall Time,Value\na,x,1,1,1\nTotal,,1,1,1\n", "line 3 has no tag"),
    ],
    ids=range(8),
)
def test_a_bad_table_is_refused_by_name(tmp_path, monkeypatch, name, text, why):
    monkeypatch.setattr(rows, "MOST_BYTES", 1 << 20)
    with pytest.raises(InputError, match=why):
        list(load([save(tmp_path / name, text)]))


def test_pickled_evaluations_are_not_loaded(tmp_path):
    np.savez(tmp_path / "evaluations.npz", timesteps=[1], results=np.array([{}], object))
    with pytest.raises(InputError, match="never loaded"):
        list(load([tmp_path]))


def test_a_growing_table_is_followed(tmp_path):
    file, logs = monitor(tmp_path / "monitor.csv", REWARDS[:5]), Logs([tmp_path])
    assert (len(list(logs.refresh())), list(logs.refresh())) == (1, [])
    monitor(file)
    assert [run.points for runs in logs.refresh() for run in runs] == [400]
    file.unlink()
    assert (list(logs.refresh()), logs.gone) == ([], [tmp_path])


@pytest.mark.parametrize("cell", ["\u22121.5", "(1.5)", "1.5-", "12 s"])
def test_a_column_of_formatted_numbers_is_not_dropped_in_silence(tmp_path, cell):
    text = f"TIME/TOTAL_TIMESTEPS,HOST,LOSS,X\n1,10.0.0.1,{cell},2\n"
    (run,) = load([save(tmp_path / "progress.csv", text)])
    assert run.tags == ("x",)
    assert f"line 2 has {cell!r} under loss" in run.notices[0]


def test_steps_with_a_point_for_thousands_are_refused(tmp_path):
    table = save(
        tmp_path / "progress.csv", f"{RETURN};time/total_timesteps\n1,5;4.000\n2,5;8.000\n"
    )
    with pytest.raises(InputError, match=r"line 2 has '4\.000'"):
        gammadoctor.read(table)


def test_monitors_in_another_tree_are_found_by_their_means(tmp_path):
    for seed, rewards in enumerate((REWARDS, REWARDS[::-1])):
        monitor(tmp_path / f"monitor/seed{seed}/monitor.csv", rewards, EPOCH + 1000 * seed)
        means = [rewards[max(0, n - 100) : n].mean() for n in range(10, 201, 10)]
        lines = "".join(f"{mean},{step + 3}\n" for mean, step in zip(means, STEPS, strict=True))
        save(tmp_path / f"logs/seed{seed}/progress.csv", f"{RETURN},time/total_timesteps\n{lines}")
    found = [(run.path.parent.name, run.launches) for run in load([tmp_path])]
    assert found == [("logs", (EPOCH,)), ("logs", (EPOCH + 1000,))]


def test_the_monitor_of_a_test_environment_is_no_training(tmp_path):
    monitor(tmp_path / "train.monitor.csv")
    monitor(tmp_path / "test.monitor.csv", REWARDS[:20])
    assert [len(run.scalars[RETURN]) for run in load([tmp_path])] == [200]


def test_monitor_files_with_names_of_their_own_are_runs_of_those_names(tmp_path):
    monitor(tmp_path / "fast.monitor.csv")
    monitor(tmp_path / "slow.monitor.csv", REWARDS / 2)
    found = sorted((run.path.name, run.attempts) for run in load([tmp_path]))
    assert found == [("fast", 1), ("slow", 1)]
