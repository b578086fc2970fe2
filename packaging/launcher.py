"""The frozen app's entry point. With no Python beside it, it also stands in for its own worker."""

import multiprocessing
import os
import runpy
import sys

from gammadoctor.cli.main import main
from gammadoctor.runtime.processes import WORKER, WORKER_FLAG

if __name__ == "__main__":
    multiprocessing.freeze_support()
    for name in ("stdout", "stderr"):  # The windowed program on Windows has neither.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    if sys.argv[1:2] == [WORKER_FLAG]:
        del sys.argv[1]
        runpy.run_path(str(WORKER / "start.py"), run_name="__main__")
    else:
        sys.exit(main())
