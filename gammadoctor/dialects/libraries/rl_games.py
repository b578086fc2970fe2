"""rl_games."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Spelling, Syntax, Tag
from gammadoctor.model.signals import Name

_EPOCHS = axes.numbered_by("info/epochs")

RL_GAMES = Dialect(
    name="rl_games",
    fingerprints=(("performance/step_fps|losses/a_loss",),),
    algorithms=(("SAC", "losses/c1_loss"), ("PPO", "losses/a_loss")),
    signals={
        Name.RETURN: ("rewards0?/(step|frame)",),
        Name.EPISODE_LENGTH: ("episode_lengths/(step|frame)",),
        Name.EXPLAINED_VARIANCE: (Tag("diagnostics/exp_var", axis=_EPOCHS),),
        # With a central critic, c_loss may be a constant 0.
        Name.VALUE_LOSS: ("losses/cval_loss", "losses/c_loss", "losses/c1_loss"),
        Name.POLICY_LOSS: ("losses/a_loss",),
        Name.ENTROPY: ("losses/entropy",),
        Name.TEMPERATURE: ("info/alpha",),
        Name.KL: ("info/kl",),
        Name.CLIP_FRACTION: (
            Tag("diagnostics/clip_frac/[1-9]", axis=_EPOCHS),
            Tag("diagnostics/clip_frac/0", axis=_EPOCHS),
        ),
        Name.LEARNING_RATE: ("info/last_lr",),
    },
    keys={
        "gae_lambda": ("config.tau",),
        "tau": ("critic_tau",),
        "n_steps": ("horizon_length",),
        "n_envs": ("num_actors", "scene.num_envs"),
        "n_epochs": ("mini_epochs",),
        "batch_size": ("minibatch_size", "batch_size"),
        "norm_reward": ("normalize_value",),
        "norm_obs": ("normalize_input",),
        "env": ("task.name", "config.env_name"),
    },
    defaults={"": {"gamma": 0.99}},  # It has none: this is what its own examples use.
    spelling=Spelling(
        Syntax.YAML,
        "{settings}",
        {
            name: f"params.config.{theirs}"
            for name, theirs in {
                "gamma": "gamma",
                "gae_lambda": "tau",
                "learning_rate": "learning_rate",
                "ent_coef": "entropy_coef",
                "batch_size": "minibatch_size",
                "n_steps": "horizon_length",
                "norm_reward": "normalize_value",
            }.items()
        },
        off_policy={
            "learning_rate": "params.config.critic_lr",
            "tau": "params.config.critic_tau",
            "batch_size": "params.config.batch_size",
            "ent_coef": "",
        },
    ),
    how_to_log={Name.EXPLAINED_VARIANCE: "params:\n  config:\n    use_diagnostics: True"},
)
