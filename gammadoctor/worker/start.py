"""The worker's entry point: `python start.py VERB FOLDER [ARGUMENT]`.

It loads this folder as a package without putting it, or the app, on `sys.path`, where either
could shadow the user's own modules.
"""

import importlib
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = "gammadoctor_worker"
_MODULES = {
    "inspect": "inspection",
    "probe": "probe.session",
    "snapshot": "snapshot",
    "train": "lane",
    "rehearse": "command.runner",
}


def main(arguments: "list[str]") -> None:
    # The working folder comes last, lest a random.py or a mujoco.py in it be taken for the library.
    sys.path[:] = [*(entry for entry in sys.path if entry != _HERE), os.getcwd()]
    spec = importlib.util.spec_from_file_location(_PACKAGE, os.path.join(_HERE, "__init__.py"))
    assert spec is not None
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    command, *rest = arguments
    importlib.import_module(f"{_PACKAGE}.{_MODULES[command]}").main(*rest)


if __name__ == "__main__":
    main(sys.argv[1:])
