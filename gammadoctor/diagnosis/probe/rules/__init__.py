"""What a probe looks for. Of two faults, the one that is earlier here is named as the cause."""

from gammadoctor.diagnosis.probe.rules import (
    actions,
    code,
    endings,
    incentives,
    inputs,
    models,
    scale,
    signal,
)

# No signal outranks scale: nothing that is done to a constant reward can help.
RULES = (
    code.leaks,
    endings.at_once,
    code.shared_arrays,
    code.failures,
    models.normaliser,
    inputs.outside_their_space,
    actions.bounds,
    inputs.sizes,
    inputs.constant,
    endings.never,
    signal.absent,
    incentives.misaligned,
    incentives.too_short,
    signal.unaffected,
    scale.large_targets,
    scale.too_long,
    endings.time_limit,
    models.performance,
    signal.unpaid_terms,
    code.gymnasium,
)
