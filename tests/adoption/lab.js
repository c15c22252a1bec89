// Runs in JupyterLab's page, for test_lab.py. The server exposes the application as `jupyterapp`.
window.lab = {
  get panel() {
    return window.jupyterapp?.shell.currentWidget;
  },

  isReady(path) {
    const session = this.panel?.sessionContext;
    return session?.path === path && session.session?.kernel?.status === "idle";
  },

  // JupyterLab draws a cell only when it is near the window.
  async reveal(index) {
    const cell = this.panel.content.widgets[index];
    if (!cell.inViewport) await this.panel.content.scrollToItem(index, "start");
    await cell.ready;
    return cell.node;
  },

  async readCells() {
    const cells = [];
    for (const [index, cell] of this.panel.content.widgets.entries()) {
      const node = await this.reveal(index);
      const outputs = cell.model.outputs?.toJSON() ?? [];
      const shown = await this.read(node, outputs.length > 0 || cell.model.type === "markdown");
      cells.push({ ...shown, outputs: outputs.map((o) => o.evalue ?? o.name ?? o.output_type) });
    }
    return cells;
  },

  // What a reader sees. Widgets and maths arrive late, so wait for them, though not for ever.
  async read(node, hasContent = true) {
    const deadline = Date.now() + 30_000;
    for (;;) {
      const shown = this.describe(node);
      const placeholder = /\$|Loading widget|MyST Renderer!/.test(shown.prose);
      const waiting = placeholder || (hasContent && shown.empty);
      if (!waiting || Date.now() > deadline) return shown;
      await new Promise((resume) => setTimeout(resume, 50));
    }
  },

  // Where a slider or a row of buttons stands, and how many values it has.
  setting(control) {
    if (control.role === "slider") {
      return [Number(control.ariaValueNow), Number(control.ariaValueMax) + 1];
    }
    const buttons = [...control.querySelectorAll("button")];
    return [buttons.findIndex((button) => button.matches(".mod-active")), buttons.length];
  },

  describe(node) {
    const parts = [...node.querySelectorAll(".myst, .jp-OutputArea-output")];
    const all = (selector) => [...node.querySelectorAll(selector)];
    const prose = parts.map((part) => {
      const copy = part.cloneNode(true);
      copy.querySelectorAll("pre, code, .katex, mjx-container").forEach((n) => n.remove());
      return copy.textContent;
    });
    return {
      empty: !parts.some((part) => part.textContent),
      prose: prose.join("\n"),
      titles: all(".myst-admonition-header-text").map((title) => title.textContent),
      formulas: all(".myst:not(.jp-OutputArea-output) .katex").length,
      broken: all(".katex-error, mjx-merror, mtext[mathcolor=red]").map((n) => n.textContent),
      links: all(".myst:not(.jp-OutputArea-output) a:not([href^='#'])").map((link) => link.href),
      pictures: all(".jp-OutputArea-output img").filter((i) => i.alt && i.checkVisibility()).length,
    };
  },
};
