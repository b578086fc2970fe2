"""Standalone Python files, made from the worker's own source so that nothing is written twice."""

import ast
import pprint
import re
from collections.abc import Sequence

from gammadoctor.jobs import processes
from gammadoctor.jobs.store import Arm, Job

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
    returns = evaluate(model, SPEC)
    print(f"Mean return of {len(returns)} fresh episodes: {np.mean(returns)}")


if __name__ == "__main__":
    main()
"""


def callback() -> str:
    """The module that holds `Recorder`, for users' own scripts."""
    return _source("recorder")


def training_script(job: Job, arm: Arm, seed: int) -> str:
    """A script that repeats one run. Remedies that the run does not use are left out."""
    spec = job.spec(arm, seed)
    used = [module for module, setting in _REMEDIES if setting in spec["settings"]]
    imports, bodies = {"import torch"}, []
    for module in ("environments", *used, "recorder", "training"):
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
        f"SPEC = {pprint.pformat(spec, width=96, sort_dicts=False)}\nDEVICE = "
        f"{job.devices[0].partition(':')[0]!r}"
    )
    return "\n\n".join([_HEAD + "\n" + _sorted(imports) + "\n\n" + settings + "\n", *bodies, _MAIN])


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
