// Calls into kernel.py. They go past Pyodide's own, which give up for good when the stack is full.

export class Kernel {
  constructor(pyodide, fetchWheel, wheels) {
    this.module = pyodide._module;
    const receive = () => JSON.stringify(this.request);
    const post = (text) => {
      const message = JSON.parse(text);
      if (message.kind === "reply") this.reply = message;
      else self.postMessage(message);
    };
    const { Kernel } = pyodide.pyimport("page_shell.kernel");
    this.object = Kernel(receive, post, fetchWheel, JSON.stringify(wheels));
    this.address = this.module.PyProxy_getPtr(this.object);
    // Where a browser has `promising`, the call gets a stack of its own, twice a worker's.
    const call = this.module._PyObject_CallNoArgs;
    this.call = WebAssembly.promising?.(call) ?? call;
  }

  /** If this throws, Python was cut off, and its state must be restored. */
  async ask(request) {
    Object.assign(this, { request, reply: null });
    const top = this.module.stackSave();
    try {
      await this.call(this.address);
    } finally {
      this.module.stackRestore(top);
    }
    if (!this.reply) throw new Error("it gave no reply");
    return this.reply;
  }
}
