"""rl_games."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    SetUp,
    Spelling,
    Syntax,
    Way,
    parts,
    reward_scale,
    separate_rates,
    together,
)
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import SignalName

_EPOCHS = axes.numbered_by("info/epochs")
_CONFIG = "params.config."


def _derive(settings: Settings) -> Settings:
    """Work out whether the learning rate and SAC's temperature steer themselves."""
    derived = {}
    if schedule := settings.get("lr_schedule"):
        derived["adaptive_rate"] = Setting(schedule.value == "adaptive", schedule.source)
    if tuned := settings.get("learnable_temperature"):
        fixed = None if tuned.value else settings.get("init_alpha")
        derived["ent_coef"] = fixed or Setting("auto", tuned.source)
    return derived


def _minibatch(set_up: SetUp) -> Way:
    """Spell PPO's minibatch size, which is refused unless it divides the rollout."""
    steps, envs = number(set_up.settings, "n_steps"), number(set_up.settings, "n_envs")
    if not (steps and envs):
        return ""
    rollout = int(steps * envs)
    return Argument(
        _CONFIG + "minibatch_size", lambda change: rollout // parts(rollout, change.number)
    )


def _special(set_up: SetUp) -> dict[str, Way]:
    if not set_up.algorithm.off_policy:
        return {"batch_size": _minibatch(set_up)}
    return {
        "learning_rate": separate_rates(set_up, _CONFIG + "critic_lr", _CONFIG + "actor_lr"),
        "ent_coef": together(_CONFIG + "init_alpha", {_CONFIG + "learnable_temperature": False}),
        "norm_reward": reward_scale(set_up, _CONFIG + "reward_shaper.scale_value"),
    }


RL_GAMES = Dialect(
    name="rl_games",
    fingerprints=(("performance/step_fps|losses/a_loss",),),
    algorithms=(("SAC", "losses/c1_loss"), ("PPO", "losses/a_loss")),
    signals={
        SignalName.RETURN: (Tag("rewards0?/(step|frame)", window=100),),
        SignalName.EPISODE_LENGTH: ("episode_lengths/(step|frame)",),
        SignalName.EXPLAINED_VARIANCE: (Tag("diagnostics/exp_var", axis=_EPOCHS),),
        # With a central critic, c_loss may be a constant 0.
        SignalName.VALUE_LOSS: ("losses/cval_loss", "losses/c_loss", "losses/c1_loss"),
        SignalName.POLICY_LOSS: ("losses/a_loss",),
        SignalName.ENTROPY: ("losses/entropy",),
        SignalName.TEMPERATURE: ("info/alpha",),
        SignalName.KL: ("info/kl",),
        SignalName.CLIP_FRACTION: (
            Tag("diagnostics/clip_frac/[1-9]", axis=_EPOCHS),
            Tag("diagnostics/clip_frac/0", axis=_EPOCHS),
        ),
        SignalName.LEARNING_RATE: ("info/last_lr",),
    },
    keys={
        "gae_lambda": ("config.tau",),
        "tau": ("critic_tau",),
        "learning_rate": ("critic_lr", "learning_rate"),
        "actor_rate": ("actor_lr",),
        "lr_schedule": ("lr_schedule",),
        "target_kl": ("kl_threshold",),
        "init_alpha": ("init_alpha",),
        "learnable_temperature": ("learnable_temperature",),
        "reward_multiplier": ("reward_shaper.scale_value",),
        "n_steps": ("horizon_length",),
        "n_envs": ("num_actors", "scene.num_envs"),
        "n_epochs": ("mini_epochs",),
        "batch_size": ("minibatch_size", "batch_size"),
        "norm_reward": ("normalize_value",),
        "norm_obs": ("normalize_input",),
        "env": ("task.name", "config.env_name"),
    },
    defaults={  # It has few: these are what its own examples use.
        "": {"gamma": 0.99},
        "PPO": {"adaptive_rate": False, "target_kl": 0.008},
        "SAC": {"ent_coef": "auto", "tau": 0.005},
    },
    derive=_derive,
    always_logs_returns=True,
    logs_every_update=True,
    reward_terms="Episode/(?:Episode[ _]Reward/|rew_)(.+)",
    reward_terms_axis=_EPOCHS,
    misleading=".*/(iter|time)|(shaped_)?rewards.*",
    spelling=Spelling(
        Syntax.YAML,
        "{settings}",
        {
            name: _CONFIG + theirs
            for name, theirs in {
                "gamma": "gamma",
                "gae_lambda": "tau",
                "learning_rate": "learning_rate",
                "ent_coef": "entropy_coef",
                "n_steps": "horizon_length",
                "norm_reward": "normalize_value",
                "norm_obs": "normalize_input",
            }.items()
        },
        off_policy={"tau": _CONFIG + "critic_tau", "batch_size": _CONFIG + "batch_size"},
        special=_special,
        kl_target=_CONFIG + "kl_threshold",
    ),
    how_to_log=dict.fromkeys(
        (SignalName.EXPLAINED_VARIANCE, SignalName.CLIP_FRACTION),
        "params:\n  config:\n    use_diagnostics: True",
    ),
)
