"""Importing this gives torch the device "emulated", which computes on the CPU under CUDA's rules.

It refuses to mix its tensors with the CPU's, and to be read as NumPy. With EMULATE_MPS set, it has
no float64 either. It changes torch for the whole process.
"""

import functools
import os

import torch
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("emulated")
torch.__future__.set_swap_module_params_on_conversion(True)  # So that optimisers keep theirs.
torch.autograd.set_multithreading_enabled(False)

CPU, aten = torch.device("cpu"), torch.ops.aten
TAKES_CPU_INDICES = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class Resident(torch.Tensor):
    """A tensor on the device. Its numbers are in `inner`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, inner):
        if inner.dtype == torch.float64 and "EMULATE_MPS" in os.environ:
            raise TypeError("MPS has no float64")
        layout = inner.shape, inner.stride(), inner.storage_offset()
        made = cls._make_wrapper_subclass(cls, *layout, dtype=inner.dtype, device="emulated:0")
        made.inner = inner
        return made

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        _require_one_device(operation.overloadpacket, args, kwargs)
        plain, named = tree_map_only(cls, lambda each: each.inner, (args, kwargs))
        result = operation(*plain, **(named | {"device": CPU} if "device" in named else named))
        if not (operation.overloadpacket.__name__.endswith("_") and torch.is_tensor(args[0])):
            goes_home = kwargs.get("device") == CPU
            return result if goes_home else tree_map_only(torch.Tensor, cls, result)
        if args[0].shape != result.shape:  # As after squeeze_.
            return return_and_correct_aliasing(operation, args, kwargs, cls(result))
        return args[0]

    def numpy(self, **_):
        raise TypeError("A tensor on a GPU must be moved to the CPU before NumPy can read it")

    def tolist(self):
        return self.inner.tolist()

    def __repr__(self):
        return f"Resident({self.inner})"

    def __reduce_ex__(self, protocol):
        return self.inner.clone().__reduce_ex__(protocol)

    def __deepcopy__(self, _):
        return self.detach().clone().requires_grad_(self.requires_grad)


def _require_one_device(operation, args, kwargs):
    """As on CUDA, single numbers, indices and what is being copied may lie on the CPU."""
    operands = (args[0], args[2:]) if operation in TAKES_CPU_INDICES else (args, kwargs)
    strays = [e for e in tree_leaves(operands) if torch.is_tensor(e) and e.is_cpu and e.dim()]
    if strays and operation != aten.copy_:
        raise RuntimeError(f"{operation} was given tensors on two devices")


def _allocate(operation, *args, **kwargs):
    on_cpu = (CPU if isinstance(each, torch.device) else each for each in args)
    return Resident(operation(*on_cpu, **kwargs | {"device": CPU}))


def _transfer(source, target, non_blocking=False):
    getattr(target, "inner", target).copy_(getattr(source, "inner", source))
    return target


def _load(usual, file, map_location=None, **options):
    loaded = usual(file, map_location=CPU, **options)
    return tree_map_only(torch.Tensor, lambda each: each.to(map_location or CPU), loaded)


_kernels = torch.library.Library("aten", "IMPL")
for each in (aten.empty.memory_format, aten.empty_strided.default):
    _kernels.impl(each, functools.partial(_allocate, each), "PrivateUse1")
_kernels.impl("_copy_from", _transfer, "PrivateUse1")
torch.load = functools.partial(_load, torch.load)
