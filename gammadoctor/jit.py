"""Numba compilation, cached per user so that a read-only install also compiles only once.

Kernels run without Numba's runtime (`_nrt=False`), so they cannot allocate, and need not count
references to their arrays at every call. That counting took two thirds of the scanner's time.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from gammadoctor.folders import cache_folder

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and its machine code is cached."""
    # Numba picks the folder when it decorates. Put its setting back for a notebook's own kernels.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / "numba")
    try:
        return cast(F, numba.njit(function, nogil=True, _nrt=False, cache=True))
    except RuntimeError:  # No folder at all is writable: compile on every start.
        return cast(F, numba.njit(function, nogil=True, _nrt=False))
    finally:
        numba.config.CACHE_DIR = theirs


def helper(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return cast(F, numba.njit(function, no_cpython_wrapper=True, forceinline=True, _nrt=False))
