"""Tianshou 0.5, 1.x and 2.x. Its update/ tags count updates, not environment steps."""

from dataclasses import replace

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    SetUp,
    Spelling,
    Syntax,
    Way,
    code,
    same,
)
from gammadoctor.model.algorithms import Family
from gammadoctor.model.settings import Setting, Settings
from gammadoctor.model.signals import SignalName

_CLOCK = axes.timed_against("train(ing)?/(reward|returns_stat/mean|env_step)")
_AGENT = "((?!smoothed_loss)[^/]+/)?"
# From version 1, the losses of several agents are logged only as moving averages.
_SMOOTHED = "update/smoothed_loss/[^/]+/"


def _update(pattern: str, only: tuple[str, ...] = ()) -> Tag:
    return Tag(f"(update/{_AGENT}|{_SMOOTHED})({pattern})", only=only, axis=_CLOCK)


def _derive(settings: Settings) -> Settings:
    """Work out SAC's temperature from the arguments of its example scripts."""
    tuned = settings.get("auto_alpha")
    if tuned is None:
        return {}
    fixed = None if tuned.value else settings.get("alpha")
    return {"ent_coef": fixed or Setting("auto", tuned.source)}


def _special(set_up: SetUp) -> dict[str, Way]:
    is_dqn = set_up.algorithm.family is Family.Q_LEARNING
    return {"tau" if is_dqn else "target_update_interval": ""}


def _special_before_2(set_up: SetUp) -> dict[str, Way]:
    if set_up.algorithm.family is Family.UNKNOWN:
        return {"gamma": code("# Your policy's gamma or discount_factor: {value}")}
    has_gamma = set_up.algorithm.family in (Family.SOFT_ACTOR_CRITIC, Family.DETERMINISTIC_ACTOR)
    return {**_special(set_up), "gamma": "gamma" if has_gamma else "discount_factor"}


TIANSHOU = Dialect(
    name="Tianshou",
    fingerprints=(("(train|training|test)/env_step",), ("train(ing)?/returns_stat/mean",)),
    algorithms=(
        ("SAC", "update/.*alpha"),
        ("TD3", "update/.*critic2(_loss)?"),
        ("DDPG", "update/.*critic(_loss)?"),
        ("PPO", "update/.*(loss/clip|clip_loss(/mean)?)"),
        ("PPO/A2C", "update/.*(loss/vf|vf_loss(/mean)?)"),
        ("DQN", _update("loss").pattern),
    ),
    signals={
        SignalName.RETURN: ("train(ing)?/(reward|returns_stat/mean)",),
        SignalName.EVAL_RETURN: ("test/(reward|returns_stat/mean)",),
        # Training lengths come out short once episodes outlast a collection.
        SignalName.EPISODE_LENGTH: (
            "test/(length|lens_stat/mean)",
            "train(ing)?/(length|lens_stat/mean)",
        ),
        SignalName.VALUE_LOSS: (
            _update("loss/vf|vf_loss(/mean)?"),
            _update("loss/critic1?|critic1?_loss"),
            _update("loss", only=("DQN",)),
        ),
        SignalName.POLICY_LOSS: (_update("loss/(clip|actor)|(clip|actor)_loss(/mean)?"),),
        SignalName.ENTROPY: (_update("loss/ent|ent_loss(/mean)?"),),
        SignalName.TEMPERATURE: (_update("alpha"),),
    },
    keys={
        "norm_reward": ("return_scaling", "rew_norm", "reward_normalization"),
        "learning_rate": ("lr", "critic_lr"),
        "target_update_interval": ("target_update_freq",),
        "alpha": ("alpha",),
        "auto_alpha": ("auto_alpha",),
        "env": ("task",),
    },
    defaults={
        "": {"gamma": 0.99},
        **{name: {"gae_lambda": 0.95, "ent_coef": 0.01} for name in ("PPO", "A2C", "PPO/A2C")},
        **{name: {"tau": 0.005} for name in ("SAC", "TD3", "DDPG")},
    },
    derive=_derive,
    policy_tags=(
        "update/(?:smoothed_loss/)?(?!loss/|[^/]*_loss/)([^/]+)/(?:loss|alpha|[^/]*_loss).*",
    ),
    misleading="(info|update)/.*|(train|training|test)/(n_|collect|.*_stat/|.*_std).*",
    spelling=Spelling(
        Syntax.KEYWORDS,
        "# Arguments of the algorithm; lr is the optimiser's, batch_size the trainer's.\n"
        "{settings}",
        same("gamma gae_lambda ent_coef batch_size max_grad_norm")
        | {"learning_rate": "lr", "norm_reward": "reward_normalization"},
        off_policy={
            "tau": "tau",
            "target_update_interval": "target_update_freq",
            "ent_coef": "alpha",  # A number, in place of a tuner.
            "norm_reward": "",
        },
        recipes={
            "norm_obs": "# Before the collectors are built:\n"
            "from tianshou.env import VectorEnvNormObs\n"
            "train_envs = VectorEnvNormObs(train_envs)\n"
            "test_envs = VectorEnvNormObs(test_envs, update_obs_rms=False)\n"
            "test_envs.set_obs_rms(train_envs.get_obs_rms())"
        },
        special=_special_before_2,
    ),
    how_to_log={SignalName.VALUE_LOSS: "logger = TensorboardLogger(writer, update_interval=1)"},
)

TIANSHOU_2 = replace(
    TIANSHOU,
    fingerprints=(("training/(env_step|returns_stat/mean)|update/update_step",),),
    spelling=replace(
        TIANSHOU.spelling,
        names={**TIANSHOU.spelling.names, "norm_reward": "return_scaling"},
        special=_special,
    ),
)
