"""Saved settings are found, cited, never borrowed, and never executed."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest

import gammadoctor
from tests.events import EPOCH, healthy_ppo, hparams, table, text, write

LIBRARIES = Path(__file__).parents[1] / "fixtures/libraries"
ZOO = (
    "!!python/object/apply:collections.OrderedDict\n- - [gamma, 0.9]\n  - [normalize, "
    '"dict(norm_obs=True, norm_reward=False)"]\n'
)


def run_in(folder, *events):
    write(folder, [*events, *table(healthy_ppo(10))])
    return folder


def gamma_of(folder):
    setting = gammadoctor.diagnose(folder)[0].settings["gamma"]
    return setting.value, setting.source


def model(path, **data):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data", json.dumps(data))


@pytest.mark.parametrize(
    "event",
    [
        hparams(gamma=0.9),
        text("hyperparameters/text_summary", "|param|value|\n|-|-|\n|gamma|0.9|\n|seed|1|"),
        text("args/text_summary", "Namespace(task='CartPole-v1', gamma=0.9, sizes=[64, 64])"),
        text("config", '{"agent": {"discount_factor": 0.9}, "scheduler": {"gamma": 0.1}}'),
        text(
            "Hyperparameters/text_summary",
            "\tcuriosity:\t\n\t  gamma:\t0.5\n\textrinsic:\t\n\t  gamma:\t0.9",
        ),
    ],
)
def test_settings_inside_the_log(tmp_path, event):
    assert gamma_of(run_in(tmp_path, event))[0] == 0.9


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.yml", ZOO),
        ("params.json", '{\n"gamma": 0.9}'),
        ("agent.yaml", "a: !!python/tuple [1]\nalgorithm:\n  gamma: 9e-1\n"),
    ],
)
def test_sidecars_however_they_were_saved(tmp_path, name, content, encoding):
    (run_in(tmp_path) / name).write_bytes(content.replace("\n", "\r\n").encode(encoding))
    assert gamma_of(tmp_path) == (0.9, name)


def test_the_zoos_python_source_is_read_as_text(tmp_path):
    (run_in(tmp_path) / "config.yml").write_text(ZOO)
    settings = gammadoctor.diagnose(tmp_path)[0].settings
    assert (settings["norm_obs"].value, settings["norm_reward"].value) == (True, False)


def test_nothing_is_executed_or_written(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    run_in(tmp_path)
    (tmp_path / "vecnormalize.pkl").write_bytes(
        pickle.dumps({"x": Trap(), "gamma": 0.5, "norm_reward": True})
    )
    (tmp_path / "config.yaml").write_text(
        f"gamma: 0.9\nx: !!python/object/apply:os.mkdir ['{tmp_path}/sprung']"
    )
    before = sorted(tmp_path.iterdir())
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert sorted(tmp_path.iterdir()) == before
    assert diagnosis.findings[-1].id == "normaliser_gamma_mismatch"


BOMB = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("config.yaml", BOMB, "aliases"),
        ("config.yaml", "[" * 100_000, "nest"),
        ("config.yaml", "&a {x: *a}", "itself"),
        ("config.yaml", "gamma: [0.9", "not valid YAML"),
        ("config.json", "[" * 100_000, "nested"),
        ("config.json", " " * (5 << 20), "larger"),
        ("config.json", '{"gamma": 7}', "no number from 0 to 1"),
        ("config.json", '{"a": {"gamma": 0.9}, "b": {"gamma": 0.8}}', "several gammas"),
        ("model.zip", "not a zip", "not a readable zip"),
        ("vecnormalize.pkl", "\x80\x04junk", "not a readable pickle"),
    ],
    ids=lambda value: value[:14],
)
def test_unusable_sidecars_are_named_and_leave_gamma_assumed(tmp_path, name, content, why):
    (run_in(tmp_path) / name).write_text(content, encoding="latin-1")
    (diagnosis,) = gammadoctor.diagnose(tmp_path)
    assert diagnosis.settings["gamma"].source == "assumed"
    assert any(name in notice and why in notice for notice in diagnosis.notices)


def test_a_zip_that_unpacks_too_far_is_refused(tmp_path):
    model(run_in(tmp_path) / "model.zip", gamma=0.9, padding=" " * (40 << 20))
    assert gamma_of(tmp_path)[1] == "assumed"


def test_a_parents_file_counts_only_while_no_other_run_shares_it(tmp_path):
    run = run_in(tmp_path / "tb/PPO_1")
    (tmp_path / "config.yaml").write_text("gamma: 0.9")
    assert gamma_of(run) == (0.9, "config.yaml")
    (run_in(tmp_path / "tb/PPO_2") / "config.yaml").write_text("gamma: 0.8")
    assert gamma_of(run) == (0.99, "assumed")


def test_models_in_a_shared_folder_are_matched_by_their_start_time(tmp_path):
    run = run_in(tmp_path / "PPO_1")
    run_in(tmp_path / "PPO_2")
    log = next((tmp_path / "PPO_2").iterdir())
    log.rename(log.with_name(f"events.out.tfevents.{int(EPOCH) + 5000}.host"))
    model(tmp_path / "a.zip", gamma=0.5, start_time=int((EPOCH + 5000) * 1e9))
    assert gamma_of(run)[1] == "assumed"
    model(tmp_path / "b.zip", gamma=0.9, start_time=int((EPOCH + 1.5) * 1e9))
    assert gamma_of(run) == (0.9, "b.zip")


def test_each_ml_agents_behaviour_takes_its_own_gamma(tmp_path):
    for name in "AB":
        write(tmp_path / name, table({"Policy/Entropy": [1.4] * 9}))
    behaviours = {
        n: {"reward_signals": {"extrinsic": {"gamma": g}, "curiosity": {"gamma": 0.1}}}
        for n, g in (("A", 0.8), ("B", 0.9))
    }
    (tmp_path / "configuration.yaml").write_text(json.dumps({"behaviors": behaviours}))
    assert [each.settings["gamma"].value for each in gammadoctor.diagnose(tmp_path)] == [0.8, 0.9]


def test_the_files_that_sb3_really_saves(tmp_path):
    shutil.copytree(LIBRARIES / "sb3-ppo", tmp_path, dirs_exist_ok=True)
    settings = gammadoctor.diagnose(tmp_path)[0].settings
    found = {
        name: (settings[name].value, settings[name].source)
        for name in ("largest_input", "norm_gamma", "env")
    }
    assert found == {
        "largest_input": (pytest.approx(0.82976, abs=1e-5), "model.zip"),
        "norm_gamma": (0.99, "vecnormalize.pkl"),
        "env": ("CartPole-v1", "0.monitor.csv"),
    }


def test_the_zoos_two_trees_are_paired_by_time():
    runs = gammadoctor.diagnose(LIBRARIES / "zoo-ppo/tb")
    assert [each.settings["gamma"].value for each in runs] == [0.98, 0.9]


def test_a_stored_gamma_wins_over_an_entered_one_with_a_notice(tmp_path):
    (diagnosis,) = gammadoctor.diagnose(run_in(tmp_path, hparams(gamma=0.9)), gamma=0.5)
    assert diagnosis.horizon.steps == 10
    assert "not the 0.5 entered" in diagnosis.notices[0]
