"""Fixes as each library spells them. benchmarks/pasted_fixes tries them on the real libraries."""

import ast
import re
import shlex

import pytest
import yaml

from benchmarks.pasted_fixes.speller import VALUES, offered, read, set_up_of
from gammadoctor.dialects.libraries import DIALECTS
from gammadoctor.dialects.spell import (
    SetUp,
    Syntax,
    clips_rewards,
    name_in,
    parts,
    spell,
    takes_effect,
)
from gammadoctor.model.algorithms import ALGORITHMS
from gammadoctor.model.settings import ASSUMED, Setting

OLD_RLLIB = "ray/tune/info/learner/default_policy/learner_stats/"
NEW_RLLIB = "ray/tune/learners/default_policy/"
TAGS = {
    "SB3 PPO": ["time/fps", "train/clip_range"],
    "SB3 SAC": ["time/fps", "train/ent_coef"],
    "SB3 TD3/DDPG": ["time/fps", "train/critic_loss"],
    "SBX PPO": ["time/fps", "train/pg_loss", "train/clip_range"],
    "SB2 PPO1": ["input_info/rewards", "loss/clip_factor"],
    "SB2 A2C": ["input_info/rewards", "loss/value_function_loss"],
    "SB2 DDPG": ["episode_reward", "Adam_mpi/critic_loss"],
    "CleanRL PPO": ["charts/SPS", "losses/approx_kl"],
    "CleanRL SAC": ["charts/SPS", "losses/alpha"],
    "CleanRL C51": ["charts/SPS", "losses/q_values"],
    "RLlib PPO": [OLD_RLLIB + "cur_kl_coeff"],
    "RLlib APPO": [OLD_RLLIB + "mean_IS"],
    "RLlib old SAC": [OLD_RLLIB + "alpha_value"],
    "RLlib new SAC": [NEW_RLLIB + "alpha_value"],
    "rsl_rl PPO": ["Loss/surrogate"],
    "rl_games PPO": ["losses/a_loss"],
    "rl_games SAC": ["losses/a_loss", "losses/c1_loss"],
    "skrl 1 PPO": ["Loss / Policy loss", "Loss / Value loss"],
    "skrl 2 PPO": ["Loss / Policy loss", "Loss / Value loss", "Stats / Inference time (ms)"],
    "skrl 1 SAC": ["Loss / Policy loss", "Coefficient / Entropy coefficient"],
    "Tianshou 1 PPO": ["train/env_step", "update/clip_loss/mean"],
    "Tianshou 2 SAC": ["training/env_step", "update/alpha"],
    "Tianshou 2 DQN": ["training/env_step", "update/loss"],
    "ML-Agents PPO": ["Policy/Entropy", "Policy/Epsilon"],
    "ML-Agents SAC": ["Policy/Entropy", "Losses/Q1 Loss"],
    "Sample Factory": ["perf/_fps"],
    "TorchRL PPO": ["loss_objective"],
    "Dreamer 1.5": ["episode/score", "train/extr_critic_mean"],
    "Dreamer": ["episode/score", "train/loss/value"],
}
ZOO = ("config.yml", "args.yml")


def set_up(run, saved=None, files=()):
    return set_up_of(read(TAGS[run], saved, files))


def spelled(run, changes, saved=None, files=()):
    return spell(set_up(run, saved, files), changes, 0.01)


def every_set_up():
    for dialect in DIALECTS:
        for name in dict(dialect.algorithms):
            settings = {k: Setting(v, ASSUMED) for k, v in dialect.defaults_for(name).items()}
            for spelling in (dialect.spelling, *dialect.launchers.values()):
                each = SetUp(spelling, ALGORITHMS[name], settings)
                yield pytest.param(each, id=f"{dialect.name} {name}")


@pytest.mark.parametrize("each", list(every_set_up()))
def test_every_fix_is_valid_syntax_and_holds_its_value(each):
    for setting in offered(each):
        value = 128 if setting == "batch_size" else VALUES[setting]  # It fits every rollout.
        text = spell(each, {setting: value}, 0.01)
        if each.spelling.syntax is Syntax.YAML:
            parsed = repr(yaml.safe_load(text) or text)
        elif text.startswith(("--", "with ")):
            parsed = " ".join(shlex.split(text)).replace("1.2e-4", "0.00012")
        elif re.fullmatch(r"#.*\n\w+=.*", text):  # Bare keyword arguments.
            parsed = ast.unparse(ast.parse(f"call(\n{text}\n)"))
        else:
            parsed = ast.unparse(ast.parse(text))
        is_converted = value is True or setting == "norm_gamma" or "horizon" in text
        assert parsed if is_converted else str(value) in parsed, text


@pytest.mark.parametrize("each", list(every_set_up()))
def test_no_recipe_writes_out_an_assumed_gamma(each):
    changes = {k: VALUES[k] for k in offered(each) if k.startswith("norm_")}
    assert not re.search(r"gamma ?= ?\d", spell(each, changes, 0.01))


def test_a_recipe_writes_out_a_gamma_that_is_known_or_being_changed():
    assert "gamma=args.gamma)" in spelled("CleanRL PPO", {"norm_reward": True})
    assert "gamma=0.9)" in spelled("CleanRL PPO", {"norm_reward": True}, {"gamma": 0.9})
    assert "gamma=0.95)" in spelled("CleanRL PPO", {"norm_reward": True, "gamma": 0.95})


@pytest.mark.parametrize(
    ("run", "saved", "changes", "text"),
    [
        ("SB3 TD3/DDPG", {}, {"tau": 0.01}, "# Among the arguments of your TD3 or DDPG:\ntau=0.01"),
        ("SB3 TD3/DDPG", {"algo": "ddpg"}, {"tau": 0.01}, "model = DDPG(policy, env, tau=0.01)"),
        (
            "SB2 PPO1",
            {},
            {"learning_rate": 1e-4, "ent_coef": 0.1},
            "optim_stepsize=1e-4, entcoeff=0.1",
        ),
        ("SB2 PPO1", {}, {"batch_size": 512}, "optim_batchsize=256"),
        ("SB2 DDPG", {}, {"learning_rate": 3e-4}, "critic_lr=3e-4, actor_lr=3e-5"),
        ("CleanRL SAC", {}, {"learning_rate": 1e-4}, "--q-lr=1e-4 --policy-lr=3e-5"),
        ("CleanRL SAC", {"autotune": True}, {"ent_coef": 0.1}, "--alpha=0.1 --no-autotune"),
        (
            "CleanRL SAC",
            {"noise_clip": 0.5},
            {"ent_coef": 0.1},
            "args.autotune = False\nargs.alpha = 0.1",
        ),
        (
            "CleanRL PPO",
            {"num_steps": 128, "num_envs": 4},
            {"batch_size": 200},
            "--num-minibatches=2",
        ),
        ("RLlib PPO", {"train_batch_size": 300}, {"batch_size": 512}, "(minibatch_size=300)"),
        ("RLlib PPO", {"sgd_minibatch_size": 64}, {"batch_size": 512}, "(sgd_minibatch_size=512)"),
        (
            "RLlib old SAC",
            {},
            {"learning_rate": 1e-4},
            'optimization["critic_learning_rate"] = 1e-4',
        ),
        ("RLlib new SAC", {}, {"ent_coef": 0.1}, "initial_alpha=0.1, alpha_lr=0.0"),
        (
            "rl_games PPO",
            {"horizon_length": 24, "num_actors": 100},
            {"batch_size": 1024},
            "minibatch_size: 1200",
        ),
        (
            "rl_games SAC",
            {"reward_shaper": {"scale_value": 0.5}},
            {"norm_reward": True},
            "scale_value: 0.005",
        ),
        ("skrl 1 PPO", {}, {"gae_lambda": 0.9}, "agent:\n  lambda: 0.9"),
        ("skrl 2 PPO", {}, {"gae_lambda": 0.9}, "agent:\n  gae_lambda: 0.9"),
        ("skrl 2 PPO", {"agent": {"lambda": 0.95}}, {"gae_lambda": 0.9}, "agent:\n  lambda: 0.9"),
        ("skrl 1 SAC", {}, {"norm_reward": True}, "agent:\n  rewards_shaper_scale: 0.01"),
        ("skrl 1 SAC", {"num_envs": 8}, {"learning_starts": 800}, "learning_starts: 100"),
        (
            "Tianshou 1 PPO",
            {},
            {"gamma": 0.9, "norm_reward": True},
            "discount_factor=0.9, reward_normalization=True",
        ),
        ("Sample Factory", {"batch_size": 384}, {"batch_size": 512}, "--batch_size=768"),
        (
            "Dreamer",
            {},
            {"gamma": 0.99, "learning_rate": 1e-5},
            "--agent.horizon=100 --agent.opt.lr=1e-5",
        ),
        (
            "Dreamer 1.5",
            {},
            {"gamma": 0.99, "learning_rate": 1e-5},
            "--horizon=100 --model_opt.lr=1e-5 --actor_opt.lr=3e-6 --critic_opt.lr=3e-6",
        ),
    ],
)
def test_the_spelling_follows_the_algorithm_and_the_configuration(run, saved, changes, text):
    assert text in spelled(run, changes, saved)


@pytest.mark.parametrize(
    ("run", "saved", "setting"),
    [
        ("SB3 SAC", {}, "target_update_interval"),
        ("SB3 PPO", {"policy": "CnnPolicy"}, "norm_obs"),
        ("SB3 PPO", {"observation_space": {"dtype": "uint8"}}, "norm_obs"),
        ("SB2 A2C", {}, "gae_lambda"),
        ("CleanRL C51", {}, "tau"),
        ("CleanRL PPO", {"exp_name": "ppo_atari"}, "norm_obs"),
        ("CleanRL PPO", {"torch_deterministic": True, "gamma": 0.9}, "target_kl"),
        ("RLlib APPO", {}, "gae_lambda"),
        ("rl_games PPO", {}, "batch_size"),
        ("rsl_rl PPO", {}, "norm_obs"),
        ("Tianshou 2 SAC", {}, "norm_reward"),
        ("Tianshou 2 DQN", {}, "tau"),
        ("ML-Agents SAC", {}, "ent_coef"),
        ("Sample Factory", {"with_vtrace": True}, "gae_lambda"),
        ("skrl 2 PPO", {}, "target_kl"),
    ],
)
def test_what_would_be_refused_or_ignored_is_not_spelled(run, saved, setting):
    assert not takes_effect(set_up(run, saved), setting)
    with pytest.raises(ValueError, match=setting):
        spelled(run, {setting: VALUES[setting]}, saved)


@pytest.mark.parametrize(
    ("run", "saved", "target", "name"),
    [
        ("rsl_rl PPO", {}, 0.01, "algorithm.desired_kl"),
        (
            "rsl_rl PPO",
            {"algorithm": {"schedule": "adaptive", "desired_kl": 0.02}},
            0.02,
            "algorithm.desired_kl",
        ),
        (
            "rl_games PPO",
            {"lr_schedule": "adaptive", "kl_threshold": 0.02},
            0.02,
            "params.config.kl_threshold",
        ),
        ("Sample Factory", {"lr_schedule": "kl_adaptive_epoch"}, 0.008, "lr_schedule_kl_threshold"),
        ("SBX PPO", {"target_kl": 0.02}, 0.02, "target_kl"),
        (
            "skrl 2 PPO",
            {"learning_rate_scheduler": "KLAdaptiveLR", "kl_threshold": 0.0},
            0.008,
            "agent.learning_rate_scheduler_kwargs.kl_threshold",
        ),
        (
            "skrl 1 PPO",
            {
                "learning_rate_scheduler": "KLAdaptiveRL",
                "learning_rate_scheduler_kwargs": {"kl_threshold": 0.02},
            },
            0.02,
            "agent.learning_rate_scheduler_kwargs.kl_threshold",
        ),
    ],
)
def test_an_adaptive_rate_is_steered_by_its_kl_target(run, saved, target, name):
    each = set_up(run, saved)
    assert each.value("adaptive_rate") is True
    assert not takes_effect(each, "learning_rate")
    assert (each.value("target_kl"), name_in(each, "target_kl")) == (target, name)


@pytest.mark.parametrize(
    ("run", "saved"),
    [
        ("rsl_rl PPO", {"algorithm": {"schedule": "fixed", "desired_kl": 0.01}}),
        ("rl_games PPO", {"lr_schedule": "linear", "kl_threshold": 0.008}),
        ("Sample Factory", {"lr_schedule": "constant"}),
    ],
)
def test_without_its_schedule_a_kl_target_does_nothing(run, saved):
    each = set_up(run, saved)
    assert (takes_effect(each, "learning_rate"), takes_effect(each, "target_kl")) == (True, False)


@pytest.mark.parametrize(
    ("run", "saved", "temperature"),
    [
        ("SB3 SAC", {"ent_coef": "auto_0.1"}, "auto"),
        ("SB3 SAC", {"ent_coef": 0.1}, 0.1),
        ("SB3 SAC", {"algo": "tqc"}, "auto"),
        ("CleanRL SAC", {"autotune": True, "alpha": 0.2}, "auto"),
        ("CleanRL SAC", {"autotune": False, "alpha": 0.2}, 0.2),
        ("rl_games SAC", {"learnable_temperature": True, "init_alpha": 1.0}, "auto"),
        ("rl_games SAC", {"learnable_temperature": False, "init_alpha": 1.0}, 1.0),
        ("skrl 1 SAC", {"learn_entropy": False, "initial_entropy_value": 0.3}, 0.3),
        ("RLlib new SAC", {"alpha_lr": 3e-4, "initial_alpha": 1.0}, "auto"),
        ("RLlib new SAC", {"alpha_lr": 0.0, "initial_alpha": 0.3}, 0.3),
        ("Tianshou 2 SAC", {"auto_alpha": True, "alpha": 0.2}, "auto"),
        ("ML-Agents SAC", {}, "auto"),
    ],
)
def test_a_tuned_temperature_is_auto(run, saved, temperature):
    assert set_up(run, saved).value("ent_coef") == temperature


def test_only_some_normalisers_clip():
    clipping = {run.split()[0] for run in TAGS if clips_rewards(set_up(run))}
    assert clipping == {"SB3", "SBX", "SB2", "CleanRL"}


@pytest.mark.parametrize(
    ("normalize", "changes", "argument"),
    [
        (False, {"learning_rate": 1e-4}, "learning_rate:1e-4"),
        (False, {"norm_reward": True}, "normalize:dict(norm_obs=False,norm_reward=True)"),
        (
            "dict(norm_reward=False)",
            {"norm_reward": True},
            "normalize:dict(norm_obs=True,norm_reward=True)",
        ),
        (False, {"norm_obs": True}, "normalize:dict(norm_obs=True,norm_reward=False)"),
    ],
)
def test_the_zoo_switches_on_only_what_is_asked_for(normalize, changes, argument):
    text = spelled("SB3 PPO", changes, {"normalize": normalize}, ZOO)
    assert shlex.split(text) == ["--hyperparams", argument]


def test_a_rollout_is_split_into_equal_parts():
    assert [parts(2400, size) for size in (1, 600, 700, 2400, 9000)] == [2400, 4, 3, 1, 1]


def test_only_users_who_own_their_loop_are_told_to_write_scalars():
    told = {d.name for d in DIALECTS if "add_scalar" in "".join(d.how_to_log.values())}
    assert told == {"CleanRL"}
    assert [d.how_to_log for d in DIALECTS if d.name == "ML-Agents"] == [{}]
