"""VecNormalize keeps a gamma of its own, and does not warn when the agent's differs."""

import math

from gammadoctor.diagnosis.cause import Change, Remedy, Way
from gammadoctor.diagnosis.features import Features
from gammadoctor.model.diagnosis import Finding, Severity
from gammadoctor.model.words import literal


def mismatch(run: Features) -> tuple[Finding, Remedy] | None:
    """Return the finding and its remedy, if both gammas are known and rewards are normalised."""
    ours, theirs = run.known("gamma"), run.known("norm_gamma")
    if ours is None or theirs is None or math.isclose(ours, theirs, abs_tol=1e-6):
        return None
    if run.known("norm_reward") == 0:
        return None
    finding = Finding(
        "normaliser_gamma_mismatch",
        "VecNormalize has another gamma",
        Severity.OK if run.learned else Severity.WARNING,
        run.returns.span if run.returns else (0, 0),
        f"VecNormalize uses gamma {literal(theirs)} ({run.settings['norm_gamma'].source}), but "
        f"the agent uses {literal(ours)} ({run.settings['gamma'].source}).",
        "It scales rewards by the spread of returns under its own gamma, so the critic's targets "
        "come out larger or smaller than intended.",
        "A small difference changes only the scale, and a run may learn well despite it.",
    )
    reason = "The critic's targets then have the size that normalising is meant to give them."
    return finding, Remedy(
        "match_normaliser",
        "Match VecNormalize's gamma",
        reason,
        [Change("norm_gamma", Way.TO, ours)],
    )
