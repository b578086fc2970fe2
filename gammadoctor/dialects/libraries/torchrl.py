"""TorchRL's example scripts and its Trainer. It has no fixed tags."""

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import (
    SetUp,
    Spelling,
    Syntax,
    Way,
    together,
)
from gammadoctor.model.signals import Form, SignalName


def _special(set_up: SetUp) -> dict[str, Way]:
    if set_up.algorithm.name == "SAC":
        return {"ent_coef": together("alpha_init", {"fixed_alpha": True})}
    if set_up.algorithm.name == "DQN":
        return {"tau": "", "target_update_interval": "value_network_update_interval"}
    return {}


TORCHRL = Dialect(
    name="TorchRL",
    fingerprints=(("(train/)?loss_objective|train/q_loss|r_training",),),
    algorithms=(
        ("PPO", "(train/)?loss_objective"),
        ("SAC", "train/alpha"),
        ("TD3", "train/a_loss"),
        ("DQN", "train/q_values"),
    ),
    signals={
        SignalName.RETURN: (
            "train/episode_reward",
            "train/reward",
            "training/episodes/return/mean",
        ),
        SignalName.EVAL_RETURN: ("eval/reward", "total_r_evaluation"),
        SignalName.STEP_REWARD: ("r_training", "training/rewards/mean"),
        SignalName.EPISODE_LENGTH: ("train/episode_length", "training/episodes/length/mean"),
        SignalName.EXPLAINED_VARIANCE: ("(train/)?explained_variance",),
        SignalName.VALUE_LOSS: (Tag("(train/)?loss_critic", form=Form.HUBER), "train/q_loss"),
        SignalName.POLICY_LOSS: ("(train/)?loss_objective", "train/(actor|a)_loss"),
        SignalName.ENTROPY: ("(train/)?entropy", Tag("(train/)?loss_entropy", -1, per="ent_coef")),
        SignalName.TEMPERATURE: ("train/alpha",),
        SignalName.GRADIENT_NORM: (r"grad_norm_\d+",),
        SignalName.KL: ("(train/)?kl_approx",),
        SignalName.CLIP_FRACTION: ("(train/)?clip_fraction",),
        SignalName.LEARNING_RATE: ("train/lr", "training/optimizer/learning_rate"),
        SignalName.Q_VALUE: ("train/q_values",),
    },
    keys={"batch_size": ("mini_batch_size", "batch_size"), "env": ("env.env_name", "env.name")},
    defaults={"": {"gamma": 0.99}, "SAC": {"ent_coef": "auto"}},
    misleading="training/.*",
    spelling=Spelling(
        Syntax.ASSIGNMENTS,
        "# Arguments of the value estimator, loss, optimiser, buffer and target updater:\n"
        "{settings}",
        {
            "gamma": "gamma",
            "gae_lambda": "lmbda",
            "learning_rate": "lr",
            "ent_coef": "entropy_coeff",
            "batch_size": "batch_size",
        },
        off_policy={"tau": "tau", "learning_starts": "init_random_frames"},
        recipes={
            "norm_reward": "# For the collector's environment:\n"
            "from torchrl.envs import RewardScaling\n"
            "env = env.append_transform(RewardScaling(loc=0.0, scale={scale}))",
            "norm_obs": "# For the collector's environment; evaluate with its frozen_copy():\n"
            "from torchrl.envs import VecNormV2\n"
            'env = env.append_transform(VecNormV2(in_keys=["observation"]))',
        },
        special=_special,
    ),
)
