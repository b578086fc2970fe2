"""The return at which a standard environment counts as solved.

The figures are the `reward_threshold` of Gymnasium's registry, which the app does not import.
"""

SOLVED_RETURNS = {
    "CartPole-v0": 195.0,
    "CartPole-v1": 475.0,
    "Acrobot-v1": -100.0,
    "MountainCar-v0": -110.0,
    "MountainCarContinuous-v0": 90.0,
    "LunarLander-v3": 200.0,
    "LunarLanderContinuous-v3": 200.0,
    "BipedalWalker-v3": 300.0,
    "CarRacing-v3": 900.0,
    **{
        f"{name}-v{version}": solved
        for version in (4, 5)
        for name, solved in {
            "InvertedPendulum": 950.0,
            "InvertedDoublePendulum": 9100.0,
            "HalfCheetah": 4800.0,
            "Hopper": 3800.0,
            "Swimmer": 360.0,
            "Ant": 6000.0,
        }.items()
    },
}


def solved_return(env: str) -> float | None:
    """Look up a Gymnasium id."""
    return SOLVED_RETURNS.get(env)
