"""Where settings are commonly saved. A dialect lists only what its library does otherwise."""

from gammadoctor.model.hyperparameters import HYPERPARAMETERS, Kind

COMMON_KEYS: dict[str, tuple[str, ...]] = {
    **{
        name: (name, *each.aliases)
        for name, each in HYPERPARAMETERS.items()
        if each.kind != Kind.FUNCTION
    },
    "net_arch": ("net_arch", "policy_kwargs.net_arch"),
    "stats_window_size": ("stats_window_size", "_stats_window_size"),
    "env": ("env_id", "env", "gym_id", "env_name"),
    "algo": ("algo", "algorithm"),
    "steps": ("total_timesteps", "n_timesteps", "steps"),
    "action_low": ("action_space.low",),
    "action_high": ("action_space.high",),
    "updates_done": ("_n_updates",),
    "steps_done": ("num_timesteps",),
    **{name: (name,) for name in ("normalize", "seed", "max_episode_steps", "largest_input")},
    "own_objects": ("own_objects",),
}
