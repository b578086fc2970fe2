"""rl_games."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.signals import SignalName

_EPOCHS = axes.numbered_by("info/epochs")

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
        "n_steps": ("horizon_length",),
        "n_envs": ("num_actors", "scene.num_envs"),
        "n_epochs": ("mini_epochs",),
        "batch_size": ("minibatch_size", "batch_size"),
        "norm_reward": ("normalize_value",),
        "norm_obs": ("normalize_input",),
        "env": ("task.name", "config.env_name"),
    },
    defaults={"": {"gamma": 0.99}},  # It has none: this is what its own examples use.
    always_logs_returns=True,
    logs_every_update=True,
    reward_terms="(?:Episode/)?(?:Episode[ _]Reward/|rew_)(.+)",
    misleading=".*/(iter|time)|(shaped_)?rewards.*",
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
    how_to_log={SignalName.EXPLAINED_VARIANCE: "params:\n  config:\n    use_diagnostics: True"},
)
