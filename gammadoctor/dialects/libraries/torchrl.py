"""TorchRL's example scripts and its Trainer. It has no fixed tags."""

from gammadoctor.dialects.dialect import Dialect, Spelling, Syntax, Tag
from gammadoctor.model.signals import Form, Name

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
        Name.RETURN: ("train/episode_reward", "train/reward", "training/episodes/return/mean"),
        Name.EVAL_RETURN: ("eval/reward", "total_r_evaluation"),
        Name.STEP_REWARD: ("r_training", "training/rewards/mean"),
        Name.EPISODE_LENGTH: ("train/episode_length", "training/episodes/length/mean"),
        Name.EXPLAINED_VARIANCE: ("(train/)?explained_variance",),
        Name.VALUE_LOSS: (Tag("(train/)?loss_critic", form=Form.HUBER), "train/q_loss"),
        Name.POLICY_LOSS: ("(train/)?loss_objective", "train/(actor|a)_loss"),
        Name.ENTROPY: ("(train/)?entropy", Tag("(train/)?loss_entropy", -1, per="ent_coef")),
        Name.TEMPERATURE: ("train/alpha",),
        Name.GRADIENT_NORM: (r"grad_norm_\d+",),
        Name.KL: ("(train/)?kl_approx",),
        Name.CLIP_FRACTION: ("(train/)?clip_fraction",),
        Name.LEARNING_RATE: ("train/lr", "training/optimizer/learning_rate"),
        Name.Q_VALUE: ("train/q_values",),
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
    users_add_tags=True,
)
