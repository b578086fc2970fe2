"""skrl. Under tensorboardX its tags have underscores for spaces and brackets."""

import math
import re
from dataclasses import replace

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    SetUp,
    Spelling,
    Syntax,
    Way,
    reward_scale,
    separate_rates,
    together,
)
from gammadoctor.model.algorithms import Family
from gammadoctor.model.run import Value
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import SignalName

_PPO_KINDS = ("PPO", "IPPO", "MAPPO")
_PPO: dict[str, Value] = {"adaptive_rate": False, "target_kl": 0.008}


def _tag(name: str) -> str:
    """Match either spelling, and the agent's id that multi-agent trainers append."""
    return re.sub(r"[ ()]", "[ ()_]", name) + "([ _][(_].*)?"


def _derive(settings: Settings) -> Settings:
    """Work out our settings from its preprocessors, its scheduler and its vector steps."""
    derived = {}
    for ours, theirs in (("norm_reward", "value_scaler"), ("norm_obs", "observation_scaler")):
        if scaler := settings.get(theirs):
            derived[ours] = Setting(True, scaler.source)
    if tuned := settings.get("learn_entropy"):
        fixed = None if tuned.value else settings.get("initial_entropy")
        derived["ent_coef"] = fixed or Setting("auto", tuned.source)
    if (warm_up := number(settings, "warm_up")) is not None:
        steps = int(warm_up * (number(settings, "n_envs") or 1))
        derived["learning_starts"] = Setting(steps, settings["warm_up"].source)
    return {**derived, **_kl_settings(settings)}


def _kl_settings(settings: Settings) -> Settings:
    """Tell the scheduler's kl_threshold from the agent's, which stops the epochs early."""
    scheduler = settings.get("lr_schedule")
    if scheduler and "KLAdaptive" in str(scheduler.value):
        target = {"target_kl": settings["schedule_kl"]} if "schedule_kl" in settings else {}
        return {"adaptive_rate": Setting(True, scheduler.source), **target}
    if limit := settings.get("kl_limit"):
        return {"target_kl": Setting(limit.value or None, limit.source)}
    return {"target_kl": Setting(None, settings["algo"].source)} if "algo" in settings else {}


def _on_policy(set_up: SetUp) -> dict[str, Way]:
    ways: dict[str, Way] = {
        "norm_reward": Argument("agent.value_preprocessor", lambda _: "RunningStandardScaler")
    }
    # Version 2 takes either name, and of the two obeys the older.
    for name in ("agent.gae_lambda", "agent.lambda"):
        if set_up.has_saved(name):
            ways["gae_lambda"] = name
    if set_up.algorithm.name == "TRPO":
        ways["target_kl"] = "agent.max_kl_divergence"
    elif not (set_up.value("adaptive_rate") or set_up.knows("target_kl")):
        ways["target_kl"] = ""  # The assumed target is a scheduler's, and too tight for a limit.
    return ways


def _off_policy(set_up: SetUp) -> dict[str, Way]:
    envs = max(number(set_up.settings, "n_envs") or 1, 1)
    ways: dict[str, Way] = {
        "norm_reward": reward_scale(set_up, "agent.rewards_shaper_scale"),
        "ent_coef": together("agent.initial_entropy_value", {"agent.learn_entropy": False}),
        "learning_starts": Argument(
            "agent.learning_starts", lambda change: math.ceil(change.number / envs)
        ),
    }
    if set_up.algorithm.family is Family.Q_LEARNING:
        ways["target_update_interval"] = "agent.target_update_interval"
    return ways


def _special(set_up: SetUp, scaler: str) -> dict[str, Way]:
    ways = _off_policy(set_up) if set_up.algorithm.off_policy else _on_policy(set_up)
    return {**ways, "norm_obs": Argument(scaler, lambda _: "RunningStandardScaler")}


def _special_in_1(set_up: SetUp) -> dict[str, Way]:
    ways = _special(set_up, "agent.state_preprocessor")
    if set_up.algorithm.family in (Family.SOFT_ACTOR_CRITIC, Family.DETERMINISTIC_ACTOR):
        ways["learning_rate"] = separate_rates(
            set_up, "agent.critic_learning_rate", "agent.actor_learning_rate"
        )
    return ways


SKRL = Dialect(
    name="skrl",
    fingerprints=((_tag("Reward / Instantaneous reward (mean)"),), (_tag("Loss / Policy loss"),)),
    algorithms=(
        ("DQN", _tag("Loss / Q-network loss")),
        ("SAC", _tag("Coefficient / Entropy coefficient")),
        ("TD3/DDPG", _tag("Exploration / Exploration noise (mean)")),
        ("SAC", _tag("Q-network / Q2 (mean)")),  # With a fixed temperature.
        ("DDPG", _tag("Loss / Critic loss")),
        ("PPO", _tag("Loss / Value loss")),
    ),
    signals={
        SignalName.RETURN: (_tag("Reward / Total reward (mean)"),),
        SignalName.STEP_REWARD: (_tag("Reward / Instantaneous reward (mean)"),),
        SignalName.EPISODE_LENGTH: (_tag("Episode / Total timesteps (mean)"),),
        SignalName.VALUE_LOSS: (
            Tag(_tag("Loss / Value loss"), only=("A2C",)),
            Tag(_tag("Loss / Value loss"), per="vf_coef"),
            _tag("Loss / Critic loss"),
            _tag("Loss / Q-network loss"),
        ),
        SignalName.POLICY_LOSS: (_tag("Loss / Policy loss"),),
        # In SAC this tag is the temperature's loss.
        SignalName.ENTROPY: (
            Tag(_tag("Loss / Entropy loss"), -1, per="ent_coef", only=(*_PPO_KINDS, "A2C")),
        ),
        SignalName.STD: (_tag("Policy / Standard deviation"),),
        SignalName.TEMPERATURE: (_tag("Coefficient / Entropy coefficient"),),
        SignalName.LEARNING_RATE: (
            _tag("Learning / Learning rate"),
            _tag("Learning / Critic learning rate"),
        ),
        SignalName.Q_VALUE: (_tag("Q-network / Q1 (mean)"), _tag("Target / Target (mean)")),
    },
    keys={
        "algo": ("agent.class",),
        "ent_coef": ("entropy_loss_scale",),
        "vf_coef": ("value_loss_scale",),
        "n_steps": ("rollouts",),
        "n_envs": ("scene.num_envs", "num_envs"),
        "n_epochs": ("learning_epochs",),
        "max_grad_norm": ("grad_norm_clip",),
        "tau": ("polyak",),
        "learning_rate": ("critic_learning_rate", "learning_rate"),
        "actor_rate": ("actor_learning_rate",),
        "reward_multiplier": ("rewards_shaper_scale",),
        "value_scaler": ("value_preprocessor",),
        "observation_scaler": ("observation_preprocessor", "state_preprocessor"),
        "lr_schedule": ("learning_rate_scheduler",),
        "schedule_kl": ("learning_rate_scheduler_kwargs.kl_threshold",),
        "kl_limit": ("kl_threshold", "max_kl_divergence"),
        "learn_entropy": ("learn_entropy",),
        "initial_entropy": ("initial_entropy_value",),
        "learning_starts": (),
        "warm_up": ("learning_starts",),
    },
    defaults={
        "": {"gamma": 0.99, "gae_lambda": 0.95, "learning_rate": 1e-3, "vf_coef": 1.0},
        **dict.fromkeys(_PPO_KINDS, _PPO),
        "SAC": {"ent_coef": "auto", "tau": 0.005},
        "DQN": {"target_update_interval": 10},
    },
    derive=_derive,
    axis=axes.per_environment,
    always_logs_returns=True,
    policy_tags=(r"(?:Loss|Policy|Learning) / .* \((.+)\)",),
    reward_terms="(?:Info / )?Episode[ _]Reward/(.+)",
    misleading=r"(?!Info)[\w-]+[ _]/[ _].*",
    spelling=Spelling(
        Syntax.YAML,
        "{settings}",
        {
            "gamma": "agent.discount_factor",
            "gae_lambda": "agent.lambda",
            "learning_rate": "agent.learning_rate",
            "ent_coef": "agent.entropy_loss_scale",
            "n_steps": "agent.rollouts",
            "max_grad_norm": "agent.grad_norm_clip",
            "target_kl": "agent.kl_threshold",
        },
        off_policy={"tau": "agent.polyak", "batch_size": "agent.batch_size"},
        special=_special_in_1,
        kl_target="agent.learning_rate_scheduler_kwargs.kl_threshold",
    ),
)

# Version 2, the first to log timings, renamed some settings and weighs PPO's value loss more.
SKRL_2 = replace(
    SKRL,
    fingerprints=tuple((*marks, _tag("Stats / .* time (ms)")) for marks in SKRL.fingerprints),
    defaults={**SKRL.defaults, **{name: _PPO | {"vf_coef": 2.5} for name in _PPO_KINDS}},
    spelling=replace(
        SKRL.spelling,
        names={**SKRL.spelling.names, "gae_lambda": "agent.gae_lambda"},
        special=lambda set_up: _special(set_up, "agent.observation_preprocessor"),
    ),
)
