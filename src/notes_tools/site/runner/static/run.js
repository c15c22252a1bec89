// The buttons of a first view. Using one fetches the editor and the rest of the runner.
/* global notesMigrated, notesRunner, NotesPlainField, NotesTexts */
(() => {
  "use strict";

  const page = JSON.parse(document.getElementById("runner-page").textContent);
  const article = document.querySelector(".bd-article");
  page.root = new URL("..", document.currentScript.src).href;
  page.path = new URL(page.root).pathname + page.name;
  page.storageKey = `notes-lib:edits:${page.path}`;
  const texts = (page.texts = new NotesTexts(page.path));
  const plainFields = new Map(); // by the cell's index
  const FROM_DISK =
    "A page opened from disk cannot start Python. In the book's folder run “make serve”, " +
    "or “notes-lib serve”, and open the address that it prints.";
  const NOT_LOADED =
    "The editor could not be loaded. You can go on typing. " +
    "Check the connection, and press the button again or reload the page.";
  let session, loading;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function button(action, text) {
    return element("button", { type: "button", name: action }, text);
  }

  function bar(type) {
    const buttons = type === "code" ? [button("run", "Run")] : [];
    buttons.push(button("edit", type === "markdown" ? "Write" : "Edit"));
    const status = element("span", { className: "run-status" });
    return element("div", { className: "run-bar d-print-none" }, ...buttons, status);
  }

  function storedEdits() {
    try {
      return localStorage.getItem(page.storageKey);
    } catch {
      return null; // storage is blocked, and the reader is told at the first edit
    }
  }

  /** What the reader last had in a cell or a field, if anything. */
  function ownText(key) {
    texts.read();
    const draft = texts.drafts.findLast((entry) => entry.key === key);
    if (draft) return draft.source;
    try {
      const { version, cells } = JSON.parse(storedEdits());
      return (version === 1 ? notesMigrated(cells[key]) : cells[key]).source;
    } catch {
      return undefined;
    }
  }

  const draftNames = new Map();
  function saveDraft(key, type, source) {
    draftNames.set(key, texts.write({ kind: "draft", key, type, source }, draftNames.get(key)));
  }

  function plainField(index) {
    if (plainFields.has(index)) return plainFields.get(index);
    const { box, key, type, source: original } = page.cells[index];
    const watch = texts.watch({ key, type, original });
    let source = ownText(key) ?? original;
    const onChange = (text) => {
      watch(source, text);
      source = text;
      saveDraft(key, type, text);
    };
    const onRun = () => act(box, () => session.press(index, "run"));
    plainFields.set(index, new NotesPlainField({ box, type, source, onChange, onRun }));
    return plainFields.get(index);
  }

  /** The editors take over, between two keys and never inside a word that is being composed. */
  async function takeOver() {
    const composing = () => [...plainFields.values()].find((plain) => plain.isComposing);
    while (composing()) await composing().composed;
    const open = [...plainFields].map(([index, { field, selection }]) => {
      return { index, selection: field === document.activeElement ? selection : null };
    });
    session = notesRunner.start(page, bar, open);
    for (const status of article.querySelectorAll(".run-status")) {
      if (["Loading…", NOT_LOADED].includes(status.textContent)) status.textContent = "";
    }
  }

  function load() {
    loading ??= new Promise((resolve, reject) => {
      const src = `${page.root}_runner/${page.runtime.page}`;
      document.head.append(element("script", { src, onload: resolve, onerror: reject }));
    }).then(takeOver);
    return loading;
  }

  /** Do something once there is a session. The first status line in `box` tells of the wait. */
  async function act(box, action = () => {}) {
    if (session) return action();
    const status = box.querySelector(".run-status");
    const say = (text) => Object.assign(status, { role: "status", textContent: text });
    if (location.protocol === "file:") return say(FROM_DISK);
    say("Loading…");
    try {
      await load();
    } catch {
      loading = null;
      page.cells.forEach((cell, index) => {
        if (cell.box && !cell.hidden && ownText(cell.key) !== undefined) plainField(index);
      });
      return say(NOT_LOADED);
    }
    action();
  }

  /** What a click or a drag has selected in a cell's code as it was built. */
  function selectionIn(box) {
    const code = box.querySelector(".cell_input pre");
    const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
    if (!code?.contains(anchorNode) || !code.contains(focusNode)) return undefined;
    const place = (node, offset) => {
      const before = new Range();
      before.setStart(code, 0);
      before.setEnd(node, offset);
      return before.toString().length;
    };
    return { anchor: place(anchorNode, anchorOffset), head: place(focusNode, focusOffset) };
  }

  function edit(index, selection) {
    const { box, type, source } = page.cells[index];
    if (session) return session.press(index, "edit", selection);
    if (location.protocol !== "file:") {
      const isNew = !plainFields.has(index);
      const plain = plainField(index);
      // Typing replaces the words that stand in for a written answer.
      const head = type === "markdown" && plain.field.value === source ? source.length : 0;
      if (isNew) plain.select(selection ?? { anchor: 0, head });
      plain.field.focus();
    }
    act(box);
  }

  page.cells.forEach((cell, index) => {
    cell.key = cell.role ? `${cell.id}:${cell.role}` : cell.id;
    // Docutils spells the class of a written answer with a hyphen.
    const box = (cell.box = article.querySelector(`.tag_run-${index}, .tag-run-${index}`));
    if (!box || cell.hidden) return;
    const tools = bar(cell.type);
    const input = box.querySelector(".cell_input");
    if (input) (input.closest("details") ?? input).after(tools);
    else box.append(tools);
    box.classList.add("runnable");
    box.addEventListener("click", ({ target }) => {
      const pressed = target.closest(".run-bar button")?.name;
      const isOnText = target.closest(".cell_input, .written > p") || target.matches(".written");
      const isTaken = target.closest("button, .cm-editor, .run-plain");
      if (pressed === "run") act(box, () => session.press(index, "run"));
      else if (pressed === "edit") edit(index);
      else if (isOnText && !isTaken) edit(index, selectionIn(box));
    });
  });

  if (page.isProblemSet) {
    const field = (name, label) => {
      const input = element("input", { name, autocomplete: "off", autocapitalize: "off" });
      input.spellcheck = false;
      input.value = ownText(name) ?? "";
      input.oninput = () => {
        if (session) return session.fill(input);
        saveDraft(name, "field", input.value);
        act(panel);
      };
      return element("label", {}, label, input);
    };
    const status = element("span", { className: "run-status" });
    const file = element("input", { type: "file", accept: ".ipynb", hidden: true });
    const buttons = [button("download", "Download my work"), button("load", "Load a notebook")];
    const panel = element(
      "div",
      { className: "run-student d-print-none" },
      element("p", {}, "You can do this whole set here. This browser keeps your work as you type."),
      field("STUDENT_ID", "Student id"),
      field("COURSE_KEY", "Course key, if you were given one"),
      element("div", { className: "run-bar" }, ...buttons, file, status),
    );
    article.querySelector(".runnable").before(panel);
    buttons[0].onclick = () => act(panel, () => session.download());
    buttons[1].onclick = () => file.click();
    file.oninput = () => act(panel, () => session.fill(file));
  }

  // The theme's own download gives the edits too.
  const onClick = (event) => {
    if (!event.target.closest?.("a[href*='_sources/'][href$='.ipynb']")) return;
    const hasEdits = session ? session.hasEdits : storedEdits() !== null || texts.drafts.length > 0;
    if (!hasEdits || location.protocol === "file:") return;
    event.preventDefault();
    event.stopPropagation();
    act(article, () => session.download());
  };
  addEventListener("click", onClick, { capture: true });

  addEventListener("beforeunload", (event) => {
    if (session ? session.isAtRisk : texts.unsaved.size) event.preventDefault();
  });

  if (storedEdits() !== null || texts.entries.size) act(article);
})();
