"""Give the browser's NumPy a default integer of 64 bits, as on a desktop.

NumPy's C code takes the type of its default integer from the size of a pointer, which has 32 bits
in WebAssembly, and it has no setting for that. So the instructions that name the type are changed
in the compiled module. Indices keep the pointer's size, and worker/integers.py widens those.
docs/runner.md says how to find these places in another build.
"""

import hashlib
from typing import NamedTuple

MODULE = "numpy/_core/_multiarray_umath.cpython-314-wasm32-emscripten.so"
SHA256 = "f149a703f0350ac994e9c1c4526e30ac6f47fa606a90c2f6d3722c055ee7a5fe"


class Patch(NamedTuple):
    """One change to the compiled module. The old and the new bytes are written in hexadecimal."""

    function: str  # in NumPy's C source
    offset: int  # in the module's file
    old: str
    new: str


LONG, LONGLONG = "41 07", "41 09"  # i32.const NPY_LONG, and NPY_LONGLONG
INTP, INT64 = "23 b401", "23 b601"  # global.get &PyArray_IntpDType, and &PyArray_Int64DType
# A look-up of &PyArray_IntpDType or &PyArray_UIntpDType by the number of the array's type.
INTP_OR_UINTP = "23 00 41 80da1a 6a 20 02 41 02 74 6a 28 02 00"
# &PyArray_Int64DType + 4 * (that number is even), where the unsigned type lies; then three nops.
INT64_OR_UINT64 = "23 b601 20 0c 41 01 71 45 41 02 74 6a 01 01 01"
LOAD_OVERFLOW = "20 05 28 02 800e"  # local.get 5, then i32.load of the flag for an overflow
LOAD_TRUE = "41 01 01 01 01 01"  # i32.const 1, then four nops

PATCHES = [
    # np.array([1]), and every other conversion of Python's integers
    Patch("discover_descriptor_from_pylong", 0x09CC12, LONG, LONGLONG),
    Patch("discover_descriptor_from_pylong", 0x09CC36, LONG, LONGLONG),
    Patch("int_default_descriptor", 0x09CC56, LONG, LONGLONG),
    # mask * 3
    Patch("int_common_dtype", 0x09CC82, INTP, INT64),
    # np.arange(3)
    Patch("PyArray_ArangeObj", 0x0B8D02, LONG, LONGLONG),
    # dtype=int
    Patch("_convert_from_type", 0x0C2A21, LONG, LONGLONG),
    # np.power(2, 40)
    Patch("the module's zero_pyint_like_arr", 0x118068, LONG, LONGLONG),
    # np.square(10**5): a shortcut of 32 bits, which is left as if every argument overflowed
    Patch("try_trivial_scalar_call", 0x1ABAF2, LOAD_OVERFLOW, LOAD_TRUE),
    # Sums and products of booleans, and of every integer type of under 64 bits
    Patch("reducelike_promote_and_resolve", 0x1B5EC8, INTP, INT64),
    Patch("reducelike_promote_and_resolve", 0x1B5ED6, "41 03", "41 07"),  # itemsize <= 3, or 7
    Patch("reducelike_promote_and_resolve", 0x1B5EDB, INTP, INT64),
    Patch("reducelike_promote_and_resolve", 0x1B5EEB, INTP_OR_UINTP, INT64_OR_UINT64),
]


def widened(module: bytes) -> bytes:
    """The compiled module with the patches applied. Any other build of it is refused."""
    if hashlib.sha256(module).hexdigest() != SHA256:
        raise ValueError(
            "the browser's NumPy is not the build that wide_numpy.py was written for, "
            "so its integers would overflow at 32 bits: see docs/runner.md"
        )
    code = bytearray(module)
    for function, offset, old, new in PATCHES:
        before = bytes.fromhex(old)
        after = bytes.fromhex(new)
        place = slice(offset, offset + len(after))
        if code[place] != before:
            raise ValueError(f"the patch of {function} does not fit at {offset:#x}")
        code[place] = after
    return bytes(code)
