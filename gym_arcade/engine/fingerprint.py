"""A digest of all that a kernel's machine code depends on: its bytecode and the values that it reads, at any depth."""

import hashlib
import inspect
import sys
from dis import opmap
from enum import Enum
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import numba.extending
import numpy as np

# What these define is known by its name, since the cache's key holds their versions.
LIBRARIES = {"builtins", "cmath", "math", "numba", "llvmlite", "numpy"}
LITERALS = (type(None), int, float, complex, str, bytes, Enum, np.dtype, numba.types.Type)


class Fingerprint:
    """It reads live objects and no files, so it serves a notebook as it does a package."""

    def __init__(self, kernel: Any) -> None:
        self.kernels = [kernel]
        """It and all that it calls."""
        self.portable = True
        """False if it reads an object that cannot be described, so that the digest holds in this process only."""
        # The list grows as the callees are met.
        described = [(each.targetoptions, self._function(each.py_func)) for each in self.kernels]
        self.digest = hashlib.sha256(repr(described).encode()).hexdigest()

    def _function(self, function: Any) -> Any:
        digest, names, global_names = _read_code(function.__code__)
        values = [function.__globals__.get(name, "undefined") for name in global_names]
        values += [cell.cell_contents for cell in function.__closure__ or ()]
        return digest, [self._value(value, names) for value in (*values, function.__defaults__)]

    def _value(self, value: Any, names: frozenset[str]) -> Any:
        """Of a module, only the attributes in `names` count."""
        if isinstance(value, np.ndarray | np.generic):
            return value.dtype.descr, value.shape, value.strides, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, LITERALS):
            return value
        if type(value) is type(self.kernels[0]):
            if value not in self.kernels:
                self.kernels.append(value)
            return "kernel", self.kernels.index(value)
        if isinstance(value, tuple):
            return getattr(value, "_fields", None), [self._value(item, names) for item in value]
        if isinstance(value, ModuleType):
            read = [] if value.__name__.partition(".")[0] in LIBRARIES else sorted(names & vars(value).keys())
            return value.__name__, {name: self._value(vars(value)[name], names - {name}) for name in read}
        home, name = getattr(value, "__module__", None) or "numpy", getattr(value, "__name__", "")
        if home.partition(".")[0] in LIBRARIES and getattr(sys.modules[home], name, None) is value:
            return home, name
        if isinstance(value, numba.extending._Intrinsic):
            return self._function(inspect.unwrap(value))
        self.portable = False
        return "object", id(value)


@cache
def _read_code(code: CodeType) -> tuple[str, frozenset[str], list[str]]:
    """Its digest, every name in it, and those that it reads as globals. Its file and line numbers do not count."""
    names, global_names, constants, high = frozenset(code.co_names), [], [], 0
    # `dis.get_instructions` would add tens of milliseconds to every start.
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == opmap["LOAD_GLOBAL"]:
            global_names.append(code.co_names[(high | low) >> (sys.version_info >= (3, 11))])
        high = (high | low) << 8 if operation == opmap["EXTENDED_ARG"] else 0
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner_names, inner_globals = _read_code(constant)
            names, global_names = names | inner_names, global_names + inner_globals
        constants.append(constant)
    parts = code.co_code, code.co_names, code.co_varnames, code.co_argcount, code.co_flags, constants
    digest = hashlib.sha256(repr((parts, getattr(code, "co_exceptiontable", None))).encode()).hexdigest()
    return digest, names, sorted({*global_names})
