"""Compile the modules that Pyodide imports as it starts, so that no reader waits for that.

Only the browser's own Python can write its bytecode, so it is run once here, under Node.
"""

from pathlib import Path

from notes_tools.site import vendor

STANDARD_LIBRARY = "python_stdlib.zip"

# The sources stay in the archive, so that `inspect` and tracebacks can show them.
COMPILE = """
import sys
loaded = sorted({getattr(module, "__file__", None) or "" for module in sys.modules.values()})

import importlib.util, marshal, shutil, zipfile
library = next(path for path in sys.path if path.endswith(".zip"))
shutil.copyfile(library, "/compiled.zip")
with zipfile.ZipFile("/compiled.zip", "a") as archive:
    for file in loaded:
        name = file.removeprefix(library + "/")
        if name in archive.namelist():
            source = archive.read(name)
            unchecked = (1).to_bytes(4, "little")  # PEP 552
            header = importlib.util.MAGIC_NUMBER + unchecked + importlib.util.source_hash(source)
            code = marshal.dumps(compile(source, file, "exec", dont_inherit=True))
            archive.writestr(zipfile.ZipInfo(name + "c"), header + code, zipfile.ZIP_DEFLATED)
"""
SCRIPT = """
const { PYODIDE, COMPILE, OUTPUT } = process.env;
require(PYODIDE).loadPyodide().then((pyodide) => {
  pyodide.runPython(COMPILE);
  require("fs").writeFileSync(OUTPUT, pyodide.FS.readFile("/compiled.zip"));
});
"""


def standard_library(pyodide: Path) -> bytes:
    """Return Pyodide's archive of the standard library, with bytecode for what it first imports."""

    def fill(folder: Path) -> None:
        output = str(folder / STANDARD_LIBRARY)
        vendor.node(["--eval", SCRIPT], PYODIDE=str(pyodide), COMPILE=COMPILE, OUTPUT=output)

    pins = (pyodide / STANDARD_LIBRARY).read_bytes() + (COMPILE + SCRIPT).encode()
    return (vendor.cached("bytecode", pins, fill) / STANDARD_LIBRARY).read_bytes()
