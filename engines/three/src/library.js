// Calls the C library: passes text and structs, reads lists, and turns a failure into an exception.

import { SIZES } from "./structs.js";

/** @typedef {import("./structs.js").Struct} Struct */
/** @typedef {number | bigint | boolean | string} Argument */

const STATUSES = /** @type {const} */ ([
  "ok",
  "invalid",
  "unknown_name",
  "not_found",
  "bad_file",
  "script",
  "limit",
  "wrong_thread",
  "internal",
]);

/** A call that failed. Its message names the file and line, where there is one. */
export class MoonrigError extends Error {
  /**
   * @param {string} message
   * @param {(typeof STATUSES)[number]} kind
   */
  constructor(message, kind) {
    super(message);
    this.name = "MoonrigError";
    /** The sort of failure, for a program to act on. */
    this.kind = kind;
  }
}

/** @type {Map<boolean, Promise<Library>>} The two builds, by whether they have ragdolls. */
const builds = new Map();

export class Library {
  /**
   * Loads the WebAssembly, which all scenes share.
   * @param {{ ragdolls?: boolean, wasm?: string | URL }} options
   */
  static load({ ragdolls = false, wasm }) {
    const start = async () => {
      const { default: create } = await (ragdolls ? import("../wasm/ragdolls.js") : import("../wasm/moonrig.js"));
      return new Library(await create(wasm ? { locateFile: () => String(wasm) } : {}));
    };
    const loading = builds.get(ragdolls) ?? start();
    builds.set(ragdolls, loading);
    // A download that failed may work the next time.
    loading.catch(() => builds.delete(ragdolls));
    return loading;
  }

  /** The memory that results are written to, with a list's length at its start. */
  #scratch = { pointer: 0, size: 0 };
  #view = new DataView(/** @type {ArrayBufferLike} */ (new ArrayBuffer(0)));

  /** @param {import("../wasm/moonrig.js").Module} module */
  constructor(module) {
    this.module = module;
  }

  /** The memory, which is another buffer each time that it grows. */
  get view() {
    if (this.#view.buffer !== this.module.HEAPU8.buffer) this.#view = new DataView(this.module.HEAPU8.buffer);
    return this.#view;
  }

  /**
   * Calls `moonrig_NAME`, with each string as UTF-8.
   * @param {string} name
   * @param {Argument[]} values
   */
  call(name, ...values) {
    const passed = values.map((value) => (typeof value === "string" ? this.module.stringToNewUTF8(value) : value));
    const status = this.module[`_moonrig_${name}`](...passed);
    values.forEach((value, index) => typeof value === "string" && this.module._free(Number(passed[index])));
    if (status !== 0) {
      throw new MoonrigError(this.module.UTF8ToString(this.module._moonrig_last_error()), STATUSES[status]);
    }
  }

  /**
   * Calls a function whose last argument is the place for its result.
   * @param {Struct} struct
   * @param {string} name
   * @param {Argument[]} values
   */
  get(struct, name, ...values) {
    const place = this.#reserve(struct.size);
    this.call(name, ...values, place);
    return this.read(struct, place);
  }

  /**
   * Calls a function that lists items of `size` bytes, and returns them as memory that the next call overwrites.
   * @param {number} size
   * @param {string} name
   * @param {Argument[]} values
   */
  bytes(size, name, ...values) {
    for (let needed = 0; ;) {
      const count = this.#reserve(8 + needed * size);
      const capacity = Math.floor((this.#scratch.size - 8) / size);
      this.call(name, ...values, count + 8, capacity, count);
      needed = this.view.getUint32(count, true);
      if (needed <= capacity) return this.module.HEAPU8.subarray(count + 8, count + 8 + needed * size);
    }
  }

  /**
   * Like `bytes`, for items that are each `width` floats.
   * @param {number} width
   * @param {string} name
   * @param {Argument[]} values
   */
  floats(width, name, ...values) {
    const { buffer, byteOffset, length } = this.bytes(4 * width, name, ...values);
    return new Float32Array(buffer, byteOffset, length / 4);
  }

  /**
   * Calls a function that lists structs.
   * @param {Struct} struct
   * @param {string} name
   * @param {Argument[]} values
   */
  list(struct, name, ...values) {
    const { byteOffset, length } = this.bytes(struct.size, name, ...values);
    return Array.from({ length: length / struct.size }, (_, index) =>
      this.read(struct, byteOffset + index * struct.size),
    );
  }

  /**
   * Reads a struct. Null text is left out.
   * @param {Struct} struct
   * @param {number} pointer
   * @returns {any}
   */
  read(struct, pointer) {
    /** @type {Record<string, unknown>} */
    const object = {};
    for (const { name, type, length, offset } of struct.fields) {
      const at = (/** @type {number} */ index) => this.#readOne(type, pointer + offset + index * SIZES[type]);
      const value = length ? Array.from({ length }, (_, index) => at(index)) : at(0);
      if (value !== undefined) object[name] = value;
    }
    return object;
  }

  /**
   * @param {import("./structs.js").Type} type
   * @param {number} at
   */
  #readOne(type, at) {
    const view = this.view;
    if (type === "f32") return view.getFloat32(at, true);
    if (type === "f64") return view.getFloat64(at, true);
    if (type === "u64") return view.getBigUint64(at, true);
    if (type === "bool") return view.getUint8(at) !== 0;
    const integer = view.getInt32(at, true);
    return type === "i32" ? integer : integer ? this.module.UTF8ToString(integer) : undefined;
  }

  /**
   * Writes the fields that an object has. Any text is added to `owned`, for the caller to free.
   * @param {Struct} struct
   * @param {number} pointer
   * @param {Record<string, any>} object
   * @param {number[]} owned
   */
  write(struct, pointer, object, owned) {
    for (const { name, type, length, offset } of struct.fields.filter(({ name }) => object[name] !== undefined)) {
      for (let index = 0; index < Math.max(length, 1); index++) {
        let value = length ? object[name][index] : object[name];
        if (type === "text") owned.push((value = this.module.stringToNewUTF8(value)));
        const at = pointer + offset + index * SIZES[type];
        if (type === "f32") this.view.setFloat32(at, value, true);
        else if (type === "f64") this.view.setFloat64(at, value, true);
        else if (type === "u64") this.view.setBigUint64(at, BigInt(value), true);
        else if (type === "bool") this.view.setUint8(at, Number(value));
        else this.view.setInt32(at, value, true);
      }
    }
  }

  /**
   * Runs `use` with a function that copies structs or bytes into the memory. The copies are freed afterwards.
   * @template T
   * @param {(copy: (items: Uint8Array | Record<string, any>[], struct?: Struct) => number) => T} use
   */
  withCopies(use) {
    /** @type {number[]} */
    const owned = [];
    try {
      return use((items, struct) => {
        const pointer = this.#allocate(items.length * (struct?.size ?? 1));
        owned.push(pointer);
        if (items instanceof Uint8Array) this.module.HEAPU8.set(items, pointer);
        else if (struct) items.forEach((item, index) => this.write(struct, pointer + index * struct.size, item, owned));
        return pointer;
      });
    } finally {
      owned.forEach((pointer) => this.module._free(pointer));
    }
  }

  /** @param {number} size */
  #allocate(size) {
    const pointer = this.module._malloc(Math.max(size, 1));
    if (!pointer) throw new MoonrigError("there is no more memory", "limit");
    return pointer;
  }

  /** @param {number} size */
  #reserve(size) {
    if (size > this.#scratch.size) {
      const larger = { pointer: this.#allocate(2 * size), size: 2 * size };
      this.module._free(this.#scratch.pointer);
      this.#scratch = larger;
    }
    return this.#scratch.pointer;
  }
}
