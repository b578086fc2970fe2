"""`cure --search` on half the budget, beside the RL Zoo's Optuna search (TPE, median pruner).

usage: python benchmarks/search_beside_zoo.py CASE ...        (needs rl_zoo3)

Both start from the baseline's settings, train with the Zoo's own script and use two cores. Each is
timed until it has a winner. Both winners are then scored on the same three fresh seeds, by the raw
return of the last fifth of their training episodes.
"""

import json
import os
import subprocess
import sys
import time

import optuna
import yaml
from common import scratch_home
from search_cases import CASES

import gammadoctor
from gammadoctor import typed
from gammadoctor.jobs import progress
from gammadoctor.trials.search import choosing

RUNS, EVALUATIONS, STARTUP_TRIALS = 12, 4, 4  # The Zoo's own 10 random trials would leave TPE 2.


def zoo_command(case, project):
    settings = {k: typed.value(v) for k, v in (e.split("=") for e in case.baseline.split())}
    algorithm = settings.pop("algo", "ppo")
    own = {"policy": "MlpPolicy", "n_timesteps": case.steps, **settings}
    (project / "baseline.yml").write_text(yaml.safe_dump({case.environment: own}))
    options = f"--algo {algorithm} --env {case.environment} -conf baseline.yml --num-threads 1"
    return [sys.executable, "-m", "rl_zoo3.train", *options.split(), "--eval-freq=-1"]


def theirs(command, project):
    """Start trials on two cores until the budget is spent. Return the runs' worth, and the best."""
    stored = ["--storage", "sqlite:///study.db", "--study-name", "study"]
    study = optuna.create_study(
        study_name="study", storage=f"sqlite:///{project}/study.db", direction="maximize"
    )
    options = f"-optimize --sampler tpe --pruner median --n-evaluations {EVALUATIONS}"
    options += f" --n-startup-trials {STARTUP_TRIALS} --no-optim-plots --n-trials 100"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": project}
    workers = [
        subprocess.Popen([*command, *stored, *options.split(), f"--seed={seed}"], **quiet)
        for seed in range(2)
    ]
    used = 0
    while used < RUNS:
        time.sleep(1)
        assert all(each.poll() is None for each in workers)
        over = [each for each in study.trials if each.state.is_finished()]
        used = sum(len(each.intermediate_values) for each in over) / EVALUATIONS
    for each in workers:
        each.kill()
    return used, [*stored, "--trial-id", str(study.best_trial.number)]


def compare(name, project):
    case = CASES[name]
    command, began = zoo_command(case, project), time.perf_counter()
    job = gammadoctor.launch(
        gammadoctor.Request("cure", command, project, search=True, budget=RUNS // 2)
    )
    while (now := progress.of_id(job)).active and now.job.planning:
        time.sleep(0.5)
    seconds, ours = time.perf_counter() - began, gammadoctor.job(job, wait=True)
    arm, used = ours["arms"][-1], ours["search"]["steps_used"] / case.steps
    print(f"{name}: ours {arm['mean']:.4g} {arm['returns']} in {used:.1f} runs, {seconds:.0f} s")
    print(f"    {json.dumps(arm['changes'])}; the baseline has {ours['arms'][0]['mean']:.4g}")
    began = time.perf_counter()
    used, winner = theirs(command, project)
    seconds = time.perf_counter() - began
    fresh = {"seeds": 3, "first_seed": choosing.SEEDS}
    request = gammadoctor.Request("train", [*command, *winner], project, **fresh)
    arm = gammadoctor.job(gammadoctor.launch(request), wait=True)["arms"][0]
    print(f"    Zoo {arm['mean']:.4g} {arm['returns']} in {used:.1f} runs, {seconds:.0f} s")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    with scratch_home() as folder:
        for name in sys.argv[1:]:
            (folder / name).mkdir()
            compare(name, folder / name)
