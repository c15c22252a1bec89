// A copy of all that Python is: its memory, its loaded libraries, and its files.
// Nothing here knows a Python type, so nothing that a cell can make is left out.

const BLOCK = 2 ** 12; // 32-bit words. Snapshots share the blocks that are equal.
const NOT_THE_READERS = new Set(["lib", "dev", "proc"]); // installed packages stay installed

export class Snapshot {
  /** `module` is Emscripten's. Gives null if more than `room` bytes differ from `earlier`. */
  static take(module, earlier, room) {
    const blocks = copyMemory(module, earlier?.blocks ?? [], room);
    return blocks && new Snapshot(module, blocks);
  }

  constructor(module, blocks) {
    const { FS, GOT, LDSO } = module;
    Object.assign(this, { module, blocks });
    const open = FS.streams.filter(Boolean);
    this.files = [...readersFiles(FS)].map((node) => [node, fieldsOf(node)]);
    this.directory = FS.cwd();
    // Emscripten keeps these in JavaScript, and they point into the memory.
    const records = [GOT, LDSO.loadedLibsByName, LDSO.loadedLibsByHandle, FS.streams];
    records.push(...open, ...open.map((stream) => stream.shared));
    this.records = records.map((record) => [record, { ...record }]);
  }

  /** The arrays that it holds on to. */
  get arrays() {
    const contents = this.files.map(([, fields]) => fields.contents);
    return [...this.blocks, ...contents.filter(ArrayBuffer.isView)];
  }

  restore() {
    const { FS, HEAP32 } = this.module;
    this.blocks.forEach((block, index) => HEAP32.set(block, index * BLOCK));
    for (const node of linkedFiles(FS)) FS.hashRemoveNode(node);
    for (const [node, fields] of this.files) Object.assign(node, fieldsOf(fields));
    for (const node of linkedFiles(FS)) FS.hashAddNode(node);
    for (const [record, fields] of this.records) {
      for (const key of Object.keys(record)) if (!(key in fields)) delete record[key];
      Object.assign(record, fields);
    }
    FS.currentPath = this.directory;
  }
}

function copyMemory(module, earlier, room) {
  const heap = module.HEAP32;
  const used = (module._sbrk(0) >>> 0) / 4;
  const blocks = [];
  for (let start = 0; start < used; start += BLOCK) {
    let block = earlier[blocks.length];
    if (!block || !isAt(heap, start, block)) {
      block = heap.slice(start, start + BLOCK);
      room -= block.byteLength;
      if (room < 0) return null;
    }
    blocks.push(block);
  }
  return blocks;
}

function isAt(heap, start, block) {
  for (let i = 0; i < BLOCK; i++) if (heap[start + i] !== block[i]) return false;
  return true;
}

/** Every file and folder that a path leads to, but for the root and the system's. */
function* linkedFiles(FS, folder = FS.root) {
  for (const node of Object.values(folder.contents)) {
    if (folder === FS.root && NOT_THE_READERS.has(node.name)) continue;
    yield node;
    if (FS.isDir(node.mode)) yield* linkedFiles(FS, node);
  }
}

/** Those, the root, and the files that are open for writing, which may have no name left. */
function readersFiles(FS) {
  const written = FS.streams.filter((stream) => stream?.isWrite && FS.isFile(stream.node.mode));
  return new Set([FS.root, ...linkedFiles(FS), ...written.map((stream) => stream.node)]);
}

function fieldsOf({ name, parent, mode, mtime, usedBytes, contents }) {
  const copy = ArrayBuffer.isView(contents) ? contents.slice() : contents && { ...contents };
  return { name, parent, mode, mtime, usedBytes, contents: copy };
}
