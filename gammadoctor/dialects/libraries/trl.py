"""TRL's reinforcement learning for language models.

Its `kl` and `objective/kl` are the distance from the reference model, which a healthy run
increases, so neither is read as the KL of an update. An episode is one completion.
"""

from dataclasses import replace

from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import SetUp, Spelling, Syntax, Way, same, together
from gammadoctor.model.settings import Setting, Settings
from gammadoctor.model.signals import SignalName


def _derive(settings: Settings) -> Settings:
    """Recognise RLOO, which logs the same tags as GRPO, by an argument that only it has."""
    mark = settings.get("rloo_argument")
    return {"algo": Setting("RLOO", mark.source)} if mark else {}


def _special(_: SetUp) -> dict[str, Way]:
    """Keep the learning rate: it warms up and decays, but no schedule of TRL's is adaptive."""
    return {"learning_rate": "learning_rate"}


GRPO = Dialect(
    name="TRL",
    fingerprints=(("train/reward_std", "train/(completions/mean_length|completion_length)"),),
    algorithms=(("GRPO", ".*"),),
    signals={
        SignalName.RETURN: ("train/reward",),
        SignalName.EVAL_RETURN: ("eval/reward",),
        SignalName.POLICY_LOSS: ("train/loss",),
        SignalName.ENTROPY: ("train/entropy",),
        SignalName.GRADIENT_NORM: ("train/grad_norm",),
        SignalName.LEARNING_RATE: ("train/learning_rate",),
        SignalName.TIED_GROUPS: ("train/frac_reward_zero_std",),
        SignalName.CAPPED_COMPLETIONS: ("train/completions/clipped_ratio",),
    },
    keys={
        "steps": ("max_steps",),
        "batch_size": (),
        "rloo_argument": ("normalize_advantages", "rloo_k"),
    },
    defaults={"": {"gamma": 1.0, "learning_rate": 1e-6}},
    derive=_derive,
    axis=lambda *_: Axis("updates"),
    always_logs_returns=True,
    reward_terms="train/rewards/([^/]+)(?:/mean)?",
    misleading=".*",
    spelling=Spelling(
        Syntax.KEYWORDS,
        "# Among the arguments of your trainer's config:\n{settings}",
        {},
        special=_special,
    ),
)

# The trainer that came with version 0.12. RLOO shared its tags until it moved to GRPO's.
PPO = replace(
    GRPO,
    fingerprints=(("train/objective/scores", "train/policy/approxkl_avg"),),
    algorithms=(("PPO", "train/loss/value_avg"), ("RLOO", ".*")),
    signals={
        SignalName.RETURN: ("train/objective/scores",),
        SignalName.VALUE_LOSS: (Tag("train/loss/value_avg", 2, only=("PPO",)),),
        SignalName.POLICY_LOSS: ("train/loss/policy_avg",),
        SignalName.ENTROPY: ("train/policy/entropy_avg",),
        SignalName.KL: ("train/policy/approxkl_avg",),
        SignalName.CLIP_FRACTION: ("train/policy/clipfrac_avg",),
        SignalName.LEARNING_RATE: ("train/lr",),
    },
    keys={**GRPO.keys, "norm_reward": ("whiten_rewards",), "n_epochs": ("num_ppo_epochs",)},
    defaults={"": {"gamma": 1.0}, "PPO": {"gae_lambda": 0.95}},
    logs_every_update=True,
    reward_terms="",
    spelling=replace(
        GRPO.spelling,
        names=same("gamma") | {"gae_lambda": "lam", "norm_reward": "whiten_rewards"},
        saves_all_with="per_device_train_batch_size",
    ),
)

# Up to version 0.11 the user's own loop called `step` and `log_stats`.
EARLY_PPO = replace(
    PPO,
    fingerprints=(("ppo/policy/approxkl", "ppo/mean_scores"),),
    algorithms=(("PPO", ".*"),),
    signals={
        SignalName.RETURN: ("env/reward_mean", "ppo/mean_scores"),
        SignalName.EXPLAINED_VARIANCE: ("ppo/val/var_explained",),
        SignalName.VALUE_LOSS: (Tag("ppo/loss/value", 2),),
        SignalName.POLICY_LOSS: ("ppo/loss/policy",),
        SignalName.ENTROPY: ("ppo/policy/entropy",),
        SignalName.KL: ("ppo/policy/approxkl",),
        SignalName.CLIP_FRACTION: ("ppo/policy/clipfrac",),
        SignalName.LEARNING_RATE: ("ppo/learning_rate",),
    },
    keys={
        "steps": (),  # It counts samples, and nothing reads it.
        "batch_size": (),
        "target_kl": (),  # It is saved even when early stopping is off.
        "norm_reward": ("use_score_scaling",),
        "n_epochs": ("ppo_epochs",),
    },
    defaults={"": {"gamma": 1.0, "gae_lambda": 0.95, "learning_rate": 1.41e-5}},
    spelling=replace(
        GRPO.spelling,
        names=same("gamma") | {"gae_lambda": "lam", "norm_reward": "use_score_scaling"},
        special=lambda set_up: {
            **_special(set_up),
            "target_kl": together("target_kl", {"early_stopping": True}),
        },
    ),
)
