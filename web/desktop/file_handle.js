// The handle that a picker gives. Its file is in memory, and each time it is written it becomes a download.
import { tell } from "./hooks.js";

const DOWNLOAD_START_MS = 60_000;

/** The bytes of a file that is being written. Adding to the end, as most pages do, copies nothing. */
class Draft {
  /** @param {Blob} start */
  constructor(start) {
    this.parts = [start];
    this.size = start.size;
    this.position = 0;
  }

  /** @param {number} size */
  resize(size) {
    if (size > this.size) this.parts.push(new Blob([new Uint8Array(size - this.size)]));
    if (size < this.size) this.parts = [new Blob(this.parts).slice(0, size)];
    this.size = size;
    this.position = Math.min(this.position, size);
  }

  /**
   * @param {BlobPart} data
   * @param {number} position
   */
  write(data, position) {
    const piece = new Blob([data]);
    if (position < this.size) {
      const whole = new Blob(this.parts);
      this.parts = [whole.slice(0, position), piece, whole.slice(position + piece.size)];
    } else {
      this.resize(position);
      this.parts.push(piece);
    }
    this.position = position + piece.size;
    this.size = Math.max(this.size, this.position);
  }

  /** @param {any} chunk data, or a command */
  take(chunk) {
    // A Blob has a `type` too, which is never one of these.
    if (chunk?.type === "seek") this.position = Number(chunk.position);
    else if (chunk?.type === "truncate") this.resize(Number(chunk.size));
    else if (chunk?.type === "write") this.write(chunk.data, Number(chunk.position ?? this.position));
    else this.write(chunk, this.position);
  }
}

/** @param {File} file */
function download(file) {
  // With a type of its own, Chromium might change the name's ending.
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
}

/**
 * @param {Draft} draft
 * @param {() => void} close
 * @param {() => void} abort
 */
function writableOf(draft, close, abort) {
  const stream = new WritableStream({ write: (chunk) => draft.take(chunk), close, abort });
  /** @param {unknown} chunk */
  const write = async (chunk) => {
    const writer = stream.getWriter();
    const written = writer.write(chunk);
    writer.releaseLock();
    await written;
  };
  return Object.assign(stream, {
    write,
    seek: (/** @type {number} */ position) => write({ type: "seek", position }),
    truncate: (/** @type {number} */ size) => write({ type: "truncate", size }),
  });
}

/** @param {File} file */
export function fileHandle(file) {
  const { name } = file;
  const members = {
    kind: "file",
    name,
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: async () => "granted",
    requestPermission: async () => "granted",
    async createWritable({ keepExistingData = false } = {}) {
      const draft = new Draft(keepExistingData ? file : new Blob());
      const close = () => {
        file = new File(draft.parts, name, { type: file.type });
        download(file);
      };
      tell({ kind: "save", name });
      return writableOf(draft, close, () => tell({ kind: "save_aborted" }));
    },
  };
  // The members are inherited, so that a page can put the handle in IndexedDB without an error.
  /** @type {FileSystemFileHandle} */
  const handle = Object.create(Object.setPrototypeOf(members, FileSystemFileHandle.prototype));
  return handle;
}
