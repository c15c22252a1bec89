"""The page's first printed result beside a bare Pyodide's, and how quickly explorers redraw there.

Usage: python benchmarks/runner.py [CHAPTER ...]
Figures are measured only if the site has Matplotlib: see docs/runner.md.
"""

import json
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from notes_tools.site.build import build_site
from notes_tools.site.runner import python_files

ROOT = Path(__file__).parents[1]
CHAPTER, ROUNDS = "06-composition", 3
BARE_PACKAGES = ("numpy", "python_flint")

# Pyodide's own way to load the same two wheels, in a worker, with none of the book.
BARE_WORKER = """
import { loadPyodide } from "./pyodide/pyodide.mjs";
const pyodide = await loadPyodide({ packages: WHEELS.map((name) => new URL(name, location).href) });
postMessage(pyodide.runPython("import numpy, flint; str(flint.arb(int(numpy.arange(4).sum())))"));
"""
BARE_PAGE = """() => new Promise((resolve, reject) => Object.assign(
  new Worker("worker.js", { type: "module" }), { onmessage: () => resolve(), onerror: reject }))"""

# Each step of each control, timed from the input to the new picture.
REDRAWS = """async (explorer) => {
  const frames = explorer.querySelector(".frames"), times = [];
  for (const input of explorer.querySelectorAll("input")) {
    for (let value = 0; value <= (input.type === "range" ? Number(input.max) : 0); value++) {
      Object.assign(input, input.type === "range" ? { value } : { checked: true });
      const start = performance.now();
      input.dispatchEvent(new Event("input", { bubbles: true }));
      await new Promise((done) => new MutationObserver(done).observe(frames, { attributes: true }));
      await frames.querySelector("img").decode();
      times.push(performance.now() - start);
    }
  }
  return times;
}"""


class Handler(SimpleHTTPRequestHandler):
    """It compresses nothing, and counts what it sends."""

    sent: list[int] = []

    def copyfile(self, source: Any, target: Any) -> None:
        self.sent.append(target.write(source.read()))

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def opened(browser: Browser, folder: Path, name: str) -> Iterator[Page]:
    """A page in a new profile, with an empty cache."""
    handler = partial(Handler, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_context() as context:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        context.set_default_timeout(0)
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/{name}", wait_until="networkidle")
        page.wait_for_function("!window.MathJax || MathJax.startup?.promise")
        page.evaluate("window.MathJax?.startup.promise")
        Handler.sent.clear()
        yield page
        server.shutdown()


def run(cell: Locator) -> None:
    cell.locator("[name=run]").dispatch_event("click")
    cell.locator("[name=stop][hidden]").wait_for(state="attached")
    if (status := cell.locator(".run-status").text_content()) != "Done.":
        raise RuntimeError(status)


def ours(browser: Browser, site: Path, showing: str) -> tuple[float, int]:
    """Run the first cell that shows this, and nothing else."""
    with opened(browser, site, f"book/{CHAPTER}.html") as page:
        described = json.loads(page.locator("#runner-page").text_content() or "")["cells"]
        with_figures = {cell["id"] for cell in described if cell["role"] == "display"}
        cells = (
            page.locator(f".tag_run-{index}.runnable:has({showing})")
            for index, cell in enumerate(described)
            if (cell["id"] in with_figures) == (showing == "figure")
        )
        cell = next(cell for cell in cells if cell.count())
        start = time.perf_counter()
        run(cell)
        return time.perf_counter() - start, sum(Handler.sent)


def workbench(browser: Browser, site: Path) -> tuple[float, int]:
    """Run its second cell, which needs the first and proves a model right."""
    with opened(browser, site, "book/14-every-word.html") as page:
        described = json.loads(page.locator("#runner-page").text_content() or "")["cells"]
        first = next(index for index, cell in enumerate(described) if cell.get("standsAlone"))
        start = time.perf_counter()
        run(page.locator(f".tag_run-{first + 1}"))
        return time.perf_counter() - start, sum(Handler.sent)


def bare(browser: Browser, site: Path) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = Path(scratch), []
        shutil.copytree(python_files.pyodide_folder(), folder / "pyodide")
        for package in BARE_PACKAGES:
            (wheel,) = (site / python_files.FOLDER).glob(f"{package}-*.whl")
            names.append(f"{wheel.name.rpartition('-')[0]}.whl")
            shutil.copyfile(wheel, folder / names[-1])
        (folder / "worker.js").write_text(BARE_WORKER.replace("WHEELS", json.dumps(names)))
        with opened(browser, folder, "") as page:
            start = time.perf_counter()
            page.evaluate(BARE_PAGE)
            return time.perf_counter() - start, sum(Handler.sent)


def redraws(browser: Browser, site: Path, name: str) -> str:
    with opened(browser, site, f"book/{name}.html") as page:
        found = []
        for cell in page.locator(".runnable:has(figure.explorer)").all():
            run(cell)
            times = cell.locator("figure.explorer").first.evaluate(REDRAWS)
            found.append(f"{statistics.median(times):.0f} / {max(times):.0f}")
        return "; ".join(found)


def main() -> None:
    site = build_site(ROOT).parent
    can_draw = any((site / python_files.FOLDER).glob("matplotlib-*"))
    trials = {"Bare Pyodide": bare, "First printed result": partial(ours, showing=".output")}
    trials["Chapter 14's workbench, to its verdict"] = workbench
    if can_draw:
        trials["First figure"] = partial(ours, showing="figure")
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program)
        rounds = [[trial(browser, site) for trial in trials.values()] for _ in range(ROUNDS)]
        seconds = [statistics.median(t for t, _ in runs) for runs in zip(*rounds, strict=True)]
        print(f"| {CHAPTER} | Seconds, median of {ROUNDS} | Times bare | MB |\n|---|---|---|---|")
        for name, taken, (_, sent) in zip(trials, seconds, rounds[0], strict=True):
            print(f"| {name} | {taken:.1f} | {taken / seconds[0]:.2f} | {sent / 1e6:.1f} |")
        if can_draw:
            print("\n| Chapter | Redraw of each explorer, median / worst, ms |\n|---|---|")
            for name in sys.argv[1:] or [path.stem for path in sorted(ROOT.glob("book/[0-9]*"))]:
                print(f"| {name} | {redraws(browser, site, name)} |", flush=True)


if __name__ == "__main__":
    main()
