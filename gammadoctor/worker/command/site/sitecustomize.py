"""Python imports this as it starts, since its folder is on the PYTHONPATH of a job's command."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback

_HERE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = "gammadoctor_worker"


def _start() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != _HERE]
    source = os.path.join(os.path.dirname(os.path.dirname(_HERE)), "__init__.py")
    spec = importlib.util.spec_from_file_location(_PACKAGE, source)
    assert spec is not None
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    try:
        importlib.import_module(_PACKAGE + ".command.hooks").install()
    except Exception:  # Python would print it, and run the script unguarded.
        traceback.print_exc()
        os._exit(1)
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


_start()
