"""Ray RLlib, on its old and its new API stack."""

from dataclasses import replace

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.signals import Form, SignalName

_TUNE = "ray/tune/"
_RUNNERS = _TUNE + "(?:env_runners/|sampler_results/)?"
_EVALUATION = _TUNE + "evaluation/(env_runners/|sampler_results/)?"
_OLD = _TUNE + "info/learner/[^/]+/(learner_stats/)?"
_NEW = _TUNE + "learners/(?!__all_modules__)[^/]+/"
_POLICY_RETURN = _RUNNERS + "(?:policy_reward_mean|module_episode_returns?_mean)/"
_EPISODES = {
    SignalName.RETURN: (
        Tag(_POLICY_RETURN + "[^/]+", window=100),
        Tag(_RUNNERS + "episode_(return|reward)_mean", window=100),
    ),
    SignalName.EVAL_RETURN: (_EVALUATION + "episode_(return|reward)_mean",),
    SignalName.EPISODE_LENGTH: (_RUNNERS + "episode_len_mean",),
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
        SignalName.EXPLAINED_VARIANCE: (_OLD + "vf_explained_var",),
        SignalName.VALUE_LOSS: (
            Tag(_OLD + "vf_loss", form=Form.CAPPED, only=("PPO",)),
            _OLD + "vf_loss",
            Tag(_OLD + "critic_loss", form=Form.HUBER),
        ),
        SignalName.POLICY_LOSS: (_OLD + "(policy|actor)_loss",),
        SignalName.ENTROPY: (_OLD + "entropy",),
        SignalName.TEMPERATURE: (_OLD + "alpha_value",),
        SignalName.KL: (_OLD + "kl",),
        SignalName.GRADIENT_NORM: (Tag(_OLD + "grad_gnorm", form=Form.CAPPED),),
        SignalName.LEARNING_RATE: (_OLD + "cur_lr",),
        SignalName.Q_VALUE: (_OLD + "mean_q",),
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
    always_logs_returns=True,
    logs_every_update=True,
    policy_tags=(
        _TUNE + "(?:info/learner|learners)/(?!__all)([^/]+)/.*",
        _POLICY_RETURN + "([^/]+)",
    ),
    misleading="(?!.*custom_metrics/).*",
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
        SignalName.EXPLAINED_VARIANCE: (_NEW + "vf_explained_var",),
        SignalName.VALUE_LOSS: (
            _NEW + "vf_loss_unclipped",
            Tag(_NEW + "vf_loss", form=Form.CAPPED),
            Tag(_NEW + "qf_loss", form=Form.HUBER),
        ),
        SignalName.POLICY_LOSS: (_NEW + "policy_loss",),
        SignalName.ENTROPY: (_NEW + "entropy", Tag(_NEW + "logps", -1)),
        SignalName.TEMPERATURE: (_NEW + "alpha_value",),
        SignalName.KL: (_NEW + "mean_kl_loss",),
        SignalName.GRADIENT_NORM: (_NEW + "gradients_.*_global_norm",),
        SignalName.LEARNING_RATE: (_NEW + ".*_learning_rate",),
        SignalName.Q_VALUE: (_NEW + "qf_mean",),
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
    how_to_log={SignalName.GRADIENT_NORM: "config = config.reporting(log_gradients=True)"},
)
