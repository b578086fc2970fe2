"""Stable-Baselines3 with sb3-contrib and the RL Zoo, and SBX, its port to JAX."""

import re
from dataclasses import replace

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax, same
from gammadoctor.model.settings import Setting, Settings
from gammadoctor.model.signals import Form, SignalName

_NAMES = same(
    "gamma gae_lambda learning_rate ent_coef batch_size n_steps n_epochs max_grad_norm target_kl "
    "tau target_update_interval"
)

_ZOO = Spelling(
    Syntax.OVERRIDES,
    "--hyperparams {settings}",
    _NAMES | {"norm_reward": "normalize"},
)


def _derive(settings: Settings) -> Settings:
    """`normalize` is a flag, or in the Zoo also a mapping written as Python source."""
    flag = settings.get("normalize")
    if flag is None:
        return {}

    def part(name: str) -> Setting:
        off = re.search(name + r"\W+False", str(flag.value))
        return Setting(bool(flag.value) and not off, flag.source)

    return {"norm_reward": part("norm_reward"), "norm_obs": part("norm_obs")}


SB3 = Dialect(
    name="Stable-Baselines3",
    fingerprints=(
        ("time/fps",),
        ("rollout/(ep_rew_mean|ep_len_mean|exploration_rate)",),
        ("train/(approx_kl|explained_variance|clip_range)", "train/(entropy_loss|value_loss)"),
    ),
    algorithms=(
        ("PPO", "train/(clip_range|approx_kl|clip_fraction|policy_gradient_loss)"),
        ("A2C", "train/policy_loss"),
        ("TRPO", "train/policy_objective"),
        ("SAC", "train/ent_coef"),
        ("DQN", "rollout/exploration_rate"),
        ("TD3/DDPG", "train/critic_loss"),
    ),
    signals={
        SignalName.RETURN: (Tag("rollout/ep_rew_mean", window=100),),
        SignalName.EVAL_RETURN: ("eval/mean_reward",),
        SignalName.SUCCESS_RATE: (Tag("rollout/success_rate", window=100), "eval/success_rate"),
        SignalName.EXPLORATION_RATE: ("rollout/exploration_rate",),
        SignalName.EPISODE_LENGTH: ("rollout/ep_len_mean", "eval/mean_ep_length"),
        SignalName.EXPLAINED_VARIANCE: ("train/explained_variance",),
        SignalName.VALUE_LOSS: (
            "train/value_loss",
            Tag("train/critic_loss", form=Form.HUBER, only=("TQC", "DQN")),
            Tag("train/critic_loss", 0.5, only=("TD3",)),  # The sum of two critics'.
            "train/critic_loss",
            Tag("train/loss", form=Form.HUBER, only=("DQN", "QRDQN")),
        ),
        SignalName.POLICY_LOSS: ("train/(policy_gradient_loss|policy_loss|pg_loss|actor_loss)",),
        SignalName.TOTAL_LOSS: (Tag("train/loss", only=("PPO", "RecurrentPPO", "MaskablePPO")),),
        SignalName.ENTROPY: (Tag("train/entropy_loss", -1),),
        SignalName.STD: ("train/std",),
        SignalName.TEMPERATURE: (Tag("train/ent_coef", only=("SAC", "TQC", "CrossQ")),),
        SignalName.KL: ("train/approx_kl", "train/kl_divergence_loss"),
        SignalName.CLIP_FRACTION: ("train/clip_fraction",),
        SignalName.LEARNING_RATE: ("train/learning_rate", "train/learning_rate_critic"),
        SignalName.Q_VALUE: ("train/qf_mean_value", Tag("train/actor_loss", -1)),
        SignalName.GRADIENT_NORM: ("train/grad_norm",),
        SignalName.NAN_ALARM: ("non_finite/.*",),
    },
    keys={
        "clip_range": ("clip_range", "clip_range.value_schedule.val", "clip_range.val"),
        "steps": ("_total_timesteps", "n_timesteps", "total_timesteps", "steps"),
    },
    defaults={
        "": {"gamma": 0.99, "ent_coef": 0.0, "learning_rate": 3e-4, "vf_coef": 0.5},
        "PPO": {"gae_lambda": 0.95, "batch_size": 64, "n_steps": 2048, "n_epochs": 10},
        "A2C": {"gae_lambda": 1.0, "n_steps": 5, "learning_rate": 7e-4},
        "DQN": {"batch_size": 32, "learning_rate": 1e-4, "target_update_interval": 10_000},
        "SAC": {"batch_size": 256, "tau": 0.005, "ent_coef": "auto"},
        **{
            algorithm: {"batch_size": 256, "tau": 0.005, "learning_rate": 1e-3}
            for algorithm in ("TD3", "DDPG", "TD3/DDPG")
        },
    },
    derive=_derive,
    launchers={frozenset({"config.yml", "args.yml"}): _ZOO},
    spelling=Spelling(
        Syntax.KEYWORDS,
        "model = {algorithm}(policy, env, {settings})  # and your other arguments",
        _NAMES,
        recipes={
            "norm_reward": "from stable_baselines3.common.vec_env import VecNormalize\n"
            "env = VecNormalize(env, norm_obs=False, norm_reward=True, gamma={gamma}, "
            "clip_reward=10.0)  # env is a VecEnv",
            "norm_gamma": "env = VecNormalize(env, gamma={value})  # and your other arguments",
        },
    ),
    how_to_log={
        SignalName.RETURN: "from stable_baselines3.common.vec_env import VecMonitor\n"
        "env = VecMonitor(env)  # before VecNormalize, so that returns stay raw",
        SignalName.GRADIENT_NORM: "# Once, in a terminal: gammadoctor callback --output recorder.py\n"
        "from recorder import Recorder\n"
        "model.learn(total_timesteps, callback=Recorder())  # also logs gamma and all settings",
    },
)

SBX = replace(
    SB3,
    name="SBX",
    fingerprints=(("time/fps", "train/(pg_loss|qf_mean_value|learning_rate_critic)"),),
    signals={
        **SB3.signals,
        SignalName.VALUE_LOSS: (
            Tag("train/value_loss", per="vf_coef"),
            Tag("train/critic_loss", form=Form.HUBER, only=("TQC", "DQN")),
            "train/critic_loss",
        ),
        SignalName.TOTAL_LOSS: (),
    },
    how_to_log={SignalName.RETURN: SB3.how_to_log[SignalName.RETURN]},
)
