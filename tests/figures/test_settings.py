import subprocess
import sys
from pathlib import Path

BOOK = Path(__file__).parents[2] / "book"
MODULES = sorted(file.stem for file in BOOK.glob("figures/[a-z]*.py"))


def test_importing_and_drawing_change_no_global_setting():
    script = f"""
import importlib, sys
from figures import arrangement, folds, french, labels, reversal, six_steps, staircase
assert "matplotlib" not in sys.modules
import matplotlib
before = matplotlib.rcParams.copy()
for name in {MODULES}:
    importlib.import_module("figures." + name)
figure = sys.modules["figures.composition"].pointers([(2, 1)])
print([key for key in before if key != "backend" and before[key] != matplotlib.rcParams[key]])
print(figure.axes[0].title.get_size(), figure.axes[0].spines["top"].get_visible())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=BOOK, text=True)
    assert printed.splitlines() == ["[]", "13.0 False"]
