"""Stable-Baselines3 with sb3-contrib and the RL Zoo, and SBX, its port to JAX."""

import re
from dataclasses import replace

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    Change,
    SetUp,
    Spelling,
    Syntax,
    Way,
    same,
)
from gammadoctor.model.algorithms import Family
from gammadoctor.model.run import Value
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName

_NAMES = same(
    "gamma gae_lambda learning_rate ent_coef batch_size n_steps n_epochs max_grad_norm target_kl "
    "tau target_update_interval learning_starts"
)

# It comes after the model, which by then has monitored and vectorised any kind of environment,
# and knows its own gamma. An EvalCallback may be built before this point, or after it.
_VEC_NORMALIZE = """\
# Just before model.learn():
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.vec_env import VecNormalize
def wrap(env, training):
    return VecNormalize(model._wrap_env(env), training, norm_obs={norm_obs}, norm_reward=False)
if {is_lacking}:
    model.set_env(wrap(model.get_env(), training=True))
    # An EvalCallback's environment needs the same wrappers as the model's.
    for each in [each for each in locals().values() if isinstance(each, EvalCallback)]:
        each.eval_env = wrap(each.eval_env, training=False)
    if "eval_env" in locals():
        eval_env = wrap(eval_env, training=False)
normalizer = model.get_vec_normalize_env()"""

_ON_POLICY: dict[str, Value] = {"gae_lambda": 0.95, "n_steps": 2048, "n_epochs": 10}
_REPLAY: dict[str, Value] = {"batch_size": 256, "tau": 0.005, "learning_starts": 100}
_DQN: dict[str, Value] = {
    "batch_size": 32,
    "target_update_interval": 10_000,
    "learning_starts": 100,
}


def _derive(settings: Settings) -> Settings:
    """Read the settings that can be written as text."""
    derived = {}
    if entropy := settings.get("ent_coef_as_given"):
        is_tuned = str(entropy.value).startswith("auto")  # "auto_0.1" also gives its start.
        derived["ent_coef"] = Setting("auto", entropy.source) if is_tuned else entropy
    if flag := settings.get("normalize"):  # In the Zoo it can be a mapping, as Python source.
        for name in ("norm_reward", "norm_obs"):
            is_off = re.search(name + r"\W+False", str(flag.value))
            derived[name] = Setting(bool(flag.value) and not is_off, flag.source)
    return derived


def _derive_sbx(settings: Settings) -> Settings:
    """Add that in SBX a KL target steers the learning rate, where SB3 stops the epochs early."""
    target = settings.get("target_kl")
    adaptive = {"adaptive_rate": Setting(True, target.source)} if target else {}
    return {**_derive(settings), **adaptive}


def _vec_normalize(change: Change) -> str:
    """Write code that adds a VecNormalize, or switches on more of the one that is there."""
    norm_obs = "norm_obs" in change.fix
    is_lacking = "model.get_vec_normalize_env() is None"
    if norm_obs:
        is_lacking = 'not getattr(model.get_vec_normalize_env(), "norm_obs", False)'
    lines = [_VEC_NORMALIZE.format(is_lacking=is_lacking, norm_obs=norm_obs)]
    if "norm_reward" in change.fix:
        lines.append("normalizer.norm_reward = True  # it also clips them, by default to 10")
        lines.append("normalizer.gamma = model.gamma")
    if norm_obs:
        lines.append("# The policy now needs these statistics: normalizer.save() them with it.")
    return "\n".join(lines)


def _normalizers_gamma(change: Change) -> str:
    if "norm_reward" in change.fix:
        return _vec_normalize(change)
    return f"# Just before model.learn():\nmodel.get_vec_normalize_env().gamma = {change.gamma}"


def _unobeyed(set_up: SetUp) -> dict[str, Way]:
    """List the settings that this run's model would refuse or ignore."""
    ways: dict[str, Way] = {}
    if set_up.algorithm.family is not Family.Q_LEARNING:
        # SAC counts the interval within one round of gradient steps, which is usually one step.
        ways["target_update_interval"] = ""
    has_images = "Cnn" in str(set_up.value("policy"))
    if has_images or "int" in str(set_up.value("observation_type")):
        ways["norm_obs"] = ""
    return ways


def _special(set_up: SetUp) -> dict[str, Way]:
    return {
        "norm_reward": _vec_normalize,
        "norm_obs": _vec_normalize,
        "norm_gamma": _normalizers_gamma,
        **_unobeyed(set_up),
    }


def _special_in_sbx(set_up: SetUp) -> dict[str, Way]:
    ways = _special(set_up)
    rate, critic_rate = (number(set_up.settings, each) for each in ("learning_rate", "critic_rate"))
    if rate and critic_rate:  # Otherwise the critic follows the actor's rate.
        ways["learning_rate"] = Argument(
            "learning_rate",
            alongside=lambda change: {"qf_learning_rate": change.number * critic_rate / rate},
        )
    return ways


def _special_in_the_zoo(set_up: SetUp) -> dict[str, Way]:
    """Name both halves of `normalize`, since True would switch on the one not asked for too."""

    def halves(change: Change) -> str:
        norm_obs, norm_reward = (
            bool(change.fix.get(name, set_up.value(name))) for name in ("norm_obs", "norm_reward")
        )
        return f"dict({norm_obs=},{norm_reward=})"

    normalize = Argument("normalize", halves)
    return {"norm_reward": normalize, "norm_obs": normalize, **_unobeyed(set_up)}


_ZOO = Spelling(
    Syntax.OVERRIDES, "--hyperparams {settings}", _NAMES, special=_special_in_the_zoo, clips=True
)

SB3 = Dialect(
    name="Stable-Baselines3",
    fingerprints=(
        ("time/fps",),
        ("rollout/(ep_rew_mean|ep_len_mean|exploration_rate)",),
        ("eval/mean_reward", "eval/mean_ep_length"),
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
        "ent_coef": (),
        "ent_coef_as_given": ("ent_coef",),
        "observation_type": ("observation_space.dtype",),
        "steps": ("_total_timesteps", "n_timesteps", "total_timesteps", "steps"),
    },
    defaults={
        "": {"gamma": 0.99, "ent_coef": 0.0, "learning_rate": 3e-4, "vf_coef": 0.5},
        **{name: _ON_POLICY | {"batch_size": 64} for name in ("PPO", "MaskablePPO")},
        "RecurrentPPO": _ON_POLICY | {"batch_size": 128, "n_steps": 128},
        "TRPO": {"gae_lambda": 0.95, "n_steps": 2048, "batch_size": 128, "target_kl": 0.01},
        "A2C": {"gae_lambda": 1.0, "n_steps": 5, "learning_rate": 7e-4},
        "DQN": _DQN | {"learning_rate": 1e-4},
        "QRDQN": _DQN | {"learning_rate": 5e-5},
        **{name: _REPLAY | {"ent_coef": "auto"} for name in ("SAC", "TQC")},
        "CrossQ": {"batch_size": 256, "learning_rate": 1e-3, "ent_coef": "auto"},
        **{name: _REPLAY | {"learning_rate": 1e-3} for name in ("TD3", "DDPG", "TD3/DDPG")},
    },
    derive=_derive,
    misleading="train/is_line_search_success",
    saves_models=True,
    launchers={frozenset({"config.yml", "args.yml"}): _ZOO},
    spelling=Spelling(
        Syntax.KEYWORDS,
        "model = {algorithm}(policy, env, {settings})  # and your other arguments",
        _NAMES,
        special=_special,
        own_gamma="model.gamma",
        clips=True,
    ),
    how_to_log={
        SignalName.RETURN: "from stable_baselines3.common.vec_env import VecMonitor\n"
        "env = VecMonitor(env)  # before VecNormalize, so that returns stay raw\n"
        "# Wrap an EvalCallback's environment in the same way.",
        SignalName.GRADIENT_NORM: "# Once, in a terminal: "
        "gammadoctor callback --output recorder.py\n"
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
    keys={**SB3.keys, "critic_rate": ("initial_qf_learning_rate", "qf_learning_rate")},
    defaults={
        **SB3.defaults,
        "DQN": {**SB3.defaults["DQN"], "target_update_interval": 1000},
        **dict.fromkeys(("TD3", "TD3/DDPG"), _REPLAY),
        "DDPG": _REPLAY | {"critic_rate": 1e-3},
    },
    derive=_derive_sbx,
    spelling=replace(SB3.spelling, special=_special_in_sbx),
    how_to_log={SignalName.RETURN: SB3.how_to_log[SignalName.RETURN]},
)
