"""Where settings are commonly saved. A dialect lists only what its library does otherwise."""

_AS_NAMED = (
    "normalize norm_gamma clip_reward tau target_kl target_update_interval seed max_episode_steps "
    "learning_starts buffer_size train_freq gradient_steps use_sde sde_sample_freq net_arch "
    "stats_window_size exploration_fraction exploration_final_eps reward_multiplier policy"
)

COMMON_KEYS: dict[str, tuple[str, ...]] = {
    "gamma": ("gamma", "discount_factor", "discount"),
    "gae_lambda": ("gae_lambda", "lam", "lambda", "lmbda", "lambda_"),
    "learning_rate": ("learning_rate", "lr"),
    "ent_coef": ("ent_coef", "entropy_coef", "entropy_coeff"),
    "vf_coef": ("vf_coef", "value_loss_coef"),
    "batch_size": ("batch_size",),
    "n_steps": ("n_steps",),
    "n_epochs": ("n_epochs",),
    "n_envs": ("n_envs", "num_envs"),
    "clip_range": ("clip_range",),
    "max_grad_norm": ("max_grad_norm",),
    "norm_reward": ("norm_reward", "normalize_reward"),
    "norm_obs": ("norm_obs", "normalize_obs"),
    "env": ("env_id", "env", "gym_id", "env_name"),
    "algo": ("algo", "algorithm"),
    "steps": ("total_timesteps", "n_timesteps", "steps"),
    **{name: (name,) for name in _AS_NAMED.split()},
}
