"""One entry for each library. The only place where the app knows tag names."""

from gammadoctor.dialects.libraries import (
    cleanrl,
    dreamer,
    ml_agents,
    muzero_general,
    rl_games,
    rllib,
    rsl_rl,
    sample_factory,
    skrl,
    stable_baselines,
    stable_baselines2,
    tianshou,
    torchrl,
)

# The first whose fingerprint matches wins, so the weak fingerprints come last.
DIALECTS = (
    rllib.NEW_STACK,
    rllib.OLD_STACK,
    skrl.SKRL,
    ml_agents.ML_AGENTS,
    rsl_rl.RSL_RL_6,
    rsl_rl.RSL_RL,
    rl_games.RL_GAMES,
    sample_factory.SAMPLE_FACTORY,
    muzero_general.MUZERO_GENERAL,
    dreamer.DREAMER,
    tianshou.TIANSHOU,
    cleanrl.CLEANRL,
    stable_baselines2.SB2,
    stable_baselines.SBX,
    stable_baselines.SB3,
    torchrl.TORCHRL,
)
