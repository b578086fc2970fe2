"""Ray RLlib, on its old and its new API stack."""

from dataclasses import replace

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Spelling, Syntax, Tag
from gammadoctor.model.signals import Form, Name

_TUNE = "ray/tune/"
_RUNNERS = _TUNE + "(env_runners/|sampler_results/)?"
_EVALUATION = _TUNE + "evaluation/(env_runners/|sampler_results/)?"
_OLD = _TUNE + "info/learner/[^/]+/(learner_stats/)?"
_NEW = _TUNE + "learners/(?!__all_modules__)[^/]+/"
_EPISODES = {
    Name.RETURN: (_RUNNERS + "episode_(return|reward)_mean",),
    Name.EVAL_RETURN: (_EVALUATION + "episode_(return|reward)_mean",),
    Name.EPISODE_LENGTH: (_RUNNERS + "episode_len_mean",),
}

OLD_STACK = Dialect(
    name="RLlib (old stack)",
    fingerprints=((_TUNE + "info/learner/.*",), (_RUNNERS + "episode_reward_mean",)),
    algorithms=(
        ("SAC", ".*/alpha_value"),
        ("DQN", ".*/(mean_q|qf_mean)"),
        ("PPO", ".*/(cur_kl_coeff|curr_kl_coeff|mean_kl_loss)"),
    ),
    signals={
        **_EPISODES,
        Name.EXPLAINED_VARIANCE: (_OLD + "vf_explained_var",),
        Name.VALUE_LOSS: (
            Tag(_OLD + "vf_loss", form=Form.CAPPED, only=("PPO",)),
            _OLD + "vf_loss",
            Tag(_OLD + "critic_loss", form=Form.HUBER),
        ),
        Name.POLICY_LOSS: (_OLD + "(policy|actor)_loss",),
        Name.ENTROPY: (_OLD + "entropy",),
        Name.TEMPERATURE: (_OLD + "alpha_value",),
        Name.KL: (_OLD + "kl",),
        Name.GRADIENT_NORM: (Tag(_OLD + "grad_gnorm", form=Form.CAPPED),),
        Name.LEARNING_RATE: (_OLD + "cur_lr",),
        Name.Q_VALUE: (_OLD + "mean_q",),
    },
    keys={
        "gae_lambda": ("lambda", "lambda_"),
        "ent_coef": ("entropy_coeff",),
        "batch_size": ("minibatch_size", "sgd_minibatch_size"),
        "n_epochs": ("num_epochs", "num_sgd_iter"),
        "max_grad_norm": ("grad_clip",),
        "value_cap": ("vf_clip_param",),
        "target_update_interval": ("target_network_update_freq",),
    },
    defaults={
        "": {"gamma": 0.99},
        "PPO": {"gae_lambda": 1.0, "learning_rate": 5e-5, "ent_coef": 0.0, "value_cap": 10.0},
    },
    spelling=Spelling(
        Syntax.KEYWORDS,
        "config = config.training({settings})",
        {
            "gamma": "gamma",
            "gae_lambda": "lambda_",
            "learning_rate": "lr",
            "ent_coef": "entropy_coeff",
            "batch_size": "minibatch_size",
            "max_grad_norm": "grad_clip",
        },
        off_policy={
            "batch_size": "train_batch_size",
            "tau": "tau",
            "target_update_interval": "target_network_update_freq",
            "SAC.ent_coef": "",
        },
        recipes={
            "norm_reward": "# In your environment creator. RLlib will then log scaled returns.\n"
            "env = gymnasium.wrappers.NormalizeReward(env, gamma={gamma})\n"
            "# Or keep the rewards, and stop capping the critic's errors:\n"
            '# config = config.training(vf_clip_param=float("inf"))'
        },
    ),
    drops_nan=True,
)

NEW_STACK = replace(
    OLD_STACK,
    name="RLlib (new stack)",
    fingerprints=(
        (_TUNE + "learners/.*",),
        (_TUNE + "env_runners/agent_episode_returns?_mean/.*",),
    ),
    signals={
        **_EPISODES,
        Name.EXPLAINED_VARIANCE: (_NEW + "vf_explained_var",),
        Name.VALUE_LOSS: (
            _NEW + "vf_loss_unclipped",
            Tag(_NEW + "vf_loss", form=Form.CAPPED),
            Tag(_NEW + "qf_loss", form=Form.HUBER),
        ),
        Name.POLICY_LOSS: (_NEW + "policy_loss",),
        Name.ENTROPY: (_NEW + "entropy", Tag(_NEW + "logps", -1)),
        Name.TEMPERATURE: (_NEW + "alpha_value",),
        Name.KL: (_NEW + "mean_kl_loss",),
        Name.GRADIENT_NORM: (_NEW + "gradients_.*_global_norm",),
        Name.LEARNING_RATE: (_NEW + ".*_learning_rate",),
        Name.Q_VALUE: (_NEW + "qf_mean",),
    },
    axis=axes.counted_by(_RUNNERS + "num_env_steps_sampled_lifetime", "iterations"),
    spelling=replace(
        OLD_STACK.spelling,
        off_policy={
            **OLD_STACK.spelling.off_policy,
            "batch_size": "train_batch_size_per_learner",
            "SAC.learning_rate": "critic_lr",
        },
    ),
    how_to_log={Name.GRADIENT_NORM: "config = config.reporting(log_gradients=True)"},
)
