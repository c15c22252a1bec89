// Python's thread. It starts Pyodide, and passes requests and outputs between page and kernel.py.
import { Kernel } from "./kernel.js";
import { States } from "./states.js";

const here = (name) => new URL(name, self.location).href;
const plainFetch = self.fetch.bind(self);
const GONE = "This site has a new edition. Reload the page; your edits are kept.";
const OFFLINE = "A part of Python could not be downloaded. Check the connection, and run again.";
const TOO_DEEP =
  "RecursionError: the browser's stack is full, so this cell was undone. Check that the " +
  "recursion ends. If it does, write it as a loop, or run it in Jupyter.";

let kernel, states;

function progress(label, done, total) {
  self.postMessage({ kind: "progress", label, done, total });
}

async function start({ runtime }) {
  let received = 0;
  let told = 0;
  async function download(name) {
    const response = await plainFetch(here(name)).catch(() => null);
    if (!response?.ok) throw new Error(response?.status === 404 ? GONE : OFFLINE);
    const transform = (chunk, next) => {
      received += chunk.length;
      if (received >= runtime.bytes) progress("Starting Python");
      else if (performance.now() - told > 200) {
        told = performance.now();
        progress("Downloading Python", received, runtime.bytes);
      }
      next.enqueue(chunk);
    };
    return response.body.pipeThrough(new TransformStream({ transform }));
  }

  // The site holds the interpreter compressed, and Pyodide has no option for where to get it.
  const packed = await download(`${runtime.pyodide}pyodide.asm.wasm.bin`);
  const wasm = new Response(packed.pipeThrough(new DecompressionStream("gzip")), {
    headers: { "Content-Type": "application/wasm" },
  });
  self.fetch = async (url, ...rest) =>
    String(url).endsWith("pyodide.asm.wasm") ? wasm : plainFetch(url, ...rest);

  const [pyodide, ...archives] = await Promise.all([
    import(here(`${runtime.pyodide}pyodide.mjs`)).then((module) => module.loadPyodide()),
    ...runtime.atStart.map(async (name) => new Response(await download(name)).arrayBuffer()),
  ]);
  progress("Starting Python");
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir });

  // An import statement cannot wait for a promise, so this request blocks.
  function fetchWheel(wheel, path) {
    progress(`Loading ${wheel.split("-")[0]}`);
    const request = new XMLHttpRequest();
    request.open("GET", here(wheel), false);
    request.responseType = "arraybuffer";
    try {
      request.send();
    } catch {
      return OFFLINE;
    }
    if (request.status !== 200) return request.status === 404 ? GONE : OFFLINE;
    pyodide.FS.writeFile(path, new Uint8Array(request.response));
    return "";
  }

  // Only text crosses between the two languages from here on. An object of JavaScript's would not
  // go back with a snapshot.
  for (const name of ["js", "pyodide_js"]) pyodide.unregisterJsModule(name);
  pyodide.runPython("import importlib; importlib.invalidate_caches()");
  kernel = new Kernel(pyodide, fetchWheel, runtime.onImport);
  states = new States(pyodide._module);
  return {};
}

/** A run goes on from the state that the cell `after` left, and a frame from that of its cell. */
async function answer({ after, ...request }) {
  if (request.action === "frame") states.explore(after);
  if (request.action === "run") states.resume(after);
  let reply;
  try {
    reply = await kernel.ask(request);
  } catch (error) {
    if (!isStackOverflow(error) || !states.abandon(after)) throw error;
    reply = { error: TOO_DEEP };
  }
  if (request.action === "run") states.keep(request.key);
  return reply;
}

// Firefox words it in the second way.
const isStackOverflow = (error) => /call stack size|too much recursion/.test(error.message);

function crashReport(error) {
  if (!states) return error instanceof TypeError ? OFFLINE : error.message;
  if (isStackOverflow(error)) return TOO_DEEP;
  return `Python crashed (${error.message}). Your edits are kept.`;
}

// Pyodide does not wait for all its own downloads, and would hang if one failed.
self.onunhandledrejection = () => {
  if (!states) self.postMessage({ kind: "crash", text: OFFLINE });
};

self.onmessage = async ({ data }) => {
  try {
    const reply = states ? await answer(data) : await start(data);
    self.postMessage({ kind: "reply", ...reply, available: states.available });
  } catch (error) {
    self.postMessage({ kind: "crash", text: crashReport(error) });
  }
};
