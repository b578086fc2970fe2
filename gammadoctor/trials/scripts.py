"""Standalone Python files, made from the worker's own source so that nothing is written twice."""

import ast
import pprint
import re
from collections.abc import Sequence
from dataclasses import replace

from gammadoctor.jobs.job import Arm, Job
from gammadoctor.runtime import processes
from gammadoctor.trials import specs

# A remedy's module, and the setting that calls for it.
_REMEDIES = (
    ("shaping", "potential"),
    ("warmup", "value_warmup_steps"),
    ("entropy_schedule", "ent_coef_final"),
    ("dual_gamma", "advantage_gamma"),
)

_HEAD = '''"""Trains with Stable-Baselines3 as a gammadoctor job did. Edit SPEC to change it.

    pip install stable-baselines3 tensorboard
    python this_file.py [OUTPUT_FOLDER]
"""
'''

_MAIN = """def main() -> None:
    output = Path(sys.argv[1] if len(sys.argv) > 1 else "runs")
    sys.path.insert(0, str(Path.cwd()))  # Where module:Id is looked for.
    torch.set_num_threads(1)  # Sums are then taken in the same order as in the job.
    model = new_model(SPEC, normalised(training_envs(SPEC), SPEC["settings"]), DEVICE)
    model.tensorboard_log, model.verbose = str(output), 1
    model.learn(SPEC["steps"], callbacks(SPEC))
    folder = Path(str(model.logger.dir))
    model.save(folder / "model.zip")
    if normaliser := model.get_vec_normalize_env():
        normaliser.save(str(folder / "vecnormalize.pkl"))
    returns, _ = evaluate(model, SPEC)
    print(f"Mean return of {len(returns)} fresh episodes: {np.mean(returns)}")


if __name__ == "__main__":
    main()
"""


def callback() -> str:
    """The module that holds `Recorder`, for users' own scripts."""
    return _source("recorder")


def training_script(job: Job, arm: Arm, seed: int) -> str:
    """A script that repeats one run. Remedies that the run does not use are left out."""
    if job.command:
        return for_command(job, arm)
    spec = specs.of(replace(job, host=""), arm, seed)
    used = [module for module, setting in _REMEDIES if setting in spec["settings"]]
    imports, bodies = {"import torch", "from typing import Any"}, []
    for module in ("environments", "raw_return", *used, "recorder", "training"):
        lines, body = _split(_source(module))
        imports |= set(lines)
        bodies.append(body)
    for _, setting in _REMEDIES:
        if setting not in spec["settings"]:  # Drop the `if` that would call on it.
            bodies[-1] = re.sub(
                rf'^( +)if [^\n]*"{setting}"[^\n]*:\n(\1 .*\n)+', "", bodies[-1], flags=re.M
            )
    # Users' text is written by repr, so it stays text.
    settings = (
        f"Spec = dict[str, Any]\nSPEC = {pprint.pformat(spec, width=96, sort_dicts=False)}\n"
        f"DEVICE = {job.devices[0].partition(':')[0]!r}"
    )
    return "\n\n".join([_HEAD + "\n" + _sorted(imports) + "\n\n" + settings + "\n", *bodies, _MAIN])


def for_command(job: Job, arm: Arm) -> str:
    """Say how to make an arm's changes permanent, with the source of any remedy that it uses."""
    used = [module for module, setting in _REMEDIES if setting in arm.changes]
    parts = [_split(_source(module)) for module in used]
    imports = _sorted({line for lines, _ in parts for line in lines})
    return "\n\n".join(filter(None, [imports, *(body for _, body in parts), arm.code])) + "\n"


def _source(module: str) -> str:
    return (processes.WORKER / f"{module}.py").read_text(encoding="utf-8")


def _split(source: str) -> tuple[Sequence[str], str]:
    """A module's imports from outside the worker, and its code under its summary as a comment."""
    tree = ast.parse(source)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    outside = [ast.unparse(node) for node in imports if not getattr(node, "level", 0)]
    comment = "\n".join(
        f"# {line}".rstrip() for line in (ast.get_docstring(tree) or "").splitlines()
    )
    code = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip("\n")
    return outside, f"{comment}\n\n\n{code}\n"


def _sorted(imports: set[str]) -> str:
    return "\n".join(
        sorted(imports, key=lambda line: ("__future__" not in line, line.startswith("from"), line))
    )
