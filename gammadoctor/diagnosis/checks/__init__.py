"""The four-step checklist, a file for each step."""

from gammadoctor.diagnosis.checks import entropy, explained_variance, gradient_norm, value_loss

STEPS = (explained_variance.STEP, value_loss.STEP, entropy.STEP, gradient_norm.STEP)
