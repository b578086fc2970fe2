"""TorchRL's example scripts and its Trainer. It has no fixed tags."""

from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.signals import Form, SignalName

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
    defaults={"": {"gamma": 0.99}},
    spelling=Spelling(
        Syntax.ASSIGNMENTS,
        "# gamma and lmbda go to GAE, entropy_coeff to the loss, lr to the optimiser.\n{settings}",
        {
            "gamma": "gamma",
            "gae_lambda": "lmbda",
            "learning_rate": "lr",
            "ent_coef": "entropy_coeff",
            "batch_size": "mini_batch_size",
        },
        off_policy={"batch_size": "batch_size", "ent_coef": ""},
        recipes={"norm_reward": "env.append_transform(RewardScaling(loc=0.0, scale={scale}))"},
    ),
)
