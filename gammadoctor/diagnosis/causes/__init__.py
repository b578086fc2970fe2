"""One file for each cause: its rule, its explanation and its remedies."""

from gammadoctor.diagnosis.causes import (
    critic_divergence,
    entropy_collapse,
    entropy_too_high,
    horizon_too_long,
    horizon_too_short,
    no_signal,
    not_updating,
    numerical,
    outlier_batches,
    reward_scale,
    undetermined,
    update_too_large,
)

# Of two causes with equally firm evidence and the same onset, the earlier here is named.
CAUSES = (
    not_updating.CAUSE,
    critic_divergence.CAUSE,
    update_too_large.CAUSE,
    reward_scale.CAUSE,
    outlier_batches.CAUSE,
    entropy_collapse.CAUSE,
    entropy_too_high.CAUSE,
    numerical.CAUSE,
    no_signal.CAUSE,
    horizon_too_short.CAUSE,
    horizon_too_long.CAUSE,
)
UNDETERMINED = undetermined.CAUSE
