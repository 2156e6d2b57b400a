// A running pack, and the loop that keeps a three.js scene in step with it.

import { Vector3 } from "three";
import { Character } from "./character.js";
import { castFunction } from "./ground.js";
import { Library, MoonrigError } from "./library.js";
import { Speakers } from "./speakers.js";
import { CAMERA, CLOCK, EVENT, FILE, HASH, INTEGER, LINE, MATRIX, OPTIONS, TEXT } from "./structs.js";

/**
 * @typedef {object} Options
 * @property {number} [rate] Ticks a second; 60 by default.
 * @property {number | bigint} [seed] The seed of `math.random`; 0 by default.
 * @property {number} [maxRecordedInputs] Past this many the recording is dropped; 250,000 by default.
 * @property {import("./ground.js").Ground} [ground] The game's world, in place of the level floor.
 * @property {boolean} [ragdolls] Whether to load the larger build, which a script with a ragdoll needs.
 * @property {string | URL} [wasm] Where that build's `.wasm` file is, if a bundler has moved it.
 */
/**
 * Something that happened in a tick. It has the fields of the event that a script's handler is given.
 * @typedef {{ name: string, character: string, time: number, playback: bigint, weight: number, speed: number,
 *   position: number[], layer?: string, edge?: "open" | "close", reason?: string, state?: string, clip?: string,
 *   foot?: string, surface?: string, part?: string, trigger?: string }} MoonrigEvent
 */
/**
 * A sound that is playing. It has no `path` if it has only words so far. `position` and `duration` are in seconds.
 * @typedef {{ id: bigint, position: number, duration: number, volume: number, speaker?: string, path?: string,
 *   text?: string }} Line
 */
/** @typedef {string | URL | ArrayBuffer | Uint8Array} Source A pack's address, or its bytes. */

/** The most seconds that one `update` catches up on. A tab that was hidden skips the rest. */
const LONGEST_FRAME = 0.25;

/** @param {Source} source */
async function read(source) {
  if (typeof source !== "string" && !(source instanceof URL)) return new Uint8Array(source);
  const response = await fetch(source, { cache: "no-cache" }).catch((error) => {
    throw new MoonrigError(`${source}: can't be fetched: ${error.message}`, "not_found");
  });
  if (!response.ok) throw new MoonrigError(`${source}: the server answered ${response.status}`, "not_found");
  return new Uint8Array(await response.arrayBuffer());
}

export class MoonrigScene {
  /** @type {(error: unknown) => void} Hears of a fault within a tick, after which the scene goes on. */
  onError = (error) => console.error(error);
  /** @type {(message: string) => void} Hears what the script prints or is warned of. */
  onMessage = (message) => console.log(message);
  /** @type {import("three").PerspectiveCamera | undefined} A camera for the script's own to move. */
  camera;

  #library;
  #path;
  #pointer = 0;
  #cast;
  /** @type {Map<string, Character>} */
  #characters = new Map();
  /** @type {Speakers | undefined} */
  #speakers;
  /** Seconds that have passed since the last tick. */
  #owed = 0;
  /** @type {{ position: number[], target: number[], fov: number }[]} The script's camera in the last two ticks. */
  #views = [];
  /** @type {Set<string>} The faults that `onError` has heard of since the last load. */
  #reported = new Set();

  /**
   * Loads a pack from `moonrig export`. A missing file or a bad script rejects with a `MoonrigError`.
   * @param {Source} pack
   * @param {Options} [options]
   */
  static async load(pack, options = {}) {
    const [library, bytes] = await Promise.all([Library.load(options), read(pack)]);
    const name =
      typeof pack === "string" || pack instanceof URL ? /([^/]*)\.moonrig/.exec(String(pack))?.[1] : undefined;
    return new MoonrigScene(library, `${name ?? "pack"}.moonrig`, bytes, options);
  }

  /**
   * @private
   * @param {Library} library
   * @param {string} path
   * @param {Uint8Array} bytes
   * @param {Options} options
   */
  constructor(library, path, bytes, options) {
    this.#library = library;
    this.#path = path;
    this.#cast = options.ground && castFunction(library, options.ground, (error) => this.#report(error));
    try {
      this.#pointer = library.withCopies((copy) => {
        const settings = copy([{}], OPTIONS);
        library.module._moonrig_default_options(settings);
        library.write(OPTIONS, settings, { ...options, cast: this.#cast?.pointer }, []);
        const file = copy([{ path, bytes: copy(bytes), length: bytes.length }], FILE);
        return library.get(INTEGER, "open_bytes", path, file, 1, settings).value;
      });
    } catch (error) {
      this.#cast?.free();
      throw error;
    }
    /** @type {number} Seconds in one tick. */
    this.dt = library.get(CLOCK, "clock", this.#pointer).dt;
  }

  /** @returns {number} Seconds since the start. */
  get time() {
    return this.#library.get(CLOCK, "clock", this.#pointer).time;
  }

  /** @returns {string[]} */
  get characterNames() {
    return this.#library.list(TEXT, "character_names", this.#pointer).map(({ value }) => value);
  }

  /** @param {string} name */
  character(name) {
    const handle = () => this.#library.get(INTEGER, "find_character", this.#pointer, name).value;
    const character = this.#characters.get(name) ?? new Character(this.#library, () => this.#open(), handle());
    this.#characters.set(name, character);
    return character;
  }

  /**
   * Holds or releases a key of `mr.input`, such as `w` or `pad_south`.
   * @param {string} key
   * @param {boolean} isDown
   */
  setKey(key, isDown) {
    this.#library.call("set_key", this.#pointer, key, isDown);
  }

  /**
   * Moves an axis of `mr.input`, such as `left_x`.
   * @param {string} axis
   * @param {number} value
   */
  setAxis(axis, value) {
    this.#library.call("set_axis", this.#pointer, axis, value);
  }

  /**
   * Takes as many ticks as a frame's time holds, and poses the models between the last two. Returns those ticks' events.
   * @param {number} seconds
   */
  update(seconds) {
    /** @type {MoonrigEvent[]} */
    const events = [];
    // A frame that is a hair short of a tick counts as one, or a display at the tick rate would stutter.
    const slack = 1e-3 * this.dt;
    for (
      this.#owed += seconds > 0 ? Math.min(seconds, LONGEST_FRAME) : 0;
      this.#owed >= this.dt - slack;
      this.#owed -= this.dt
    ) {
      this.#attempt(() => this.#library.call("step", this.#pointer));
      this.#afterTick(events, this.#owed < 3 * this.dt);
    }
    this.#show(Math.max(this.#owed / this.dt, 0));
    return events;
  }

  /** Takes exactly one tick, poses the models as of it, and returns its events. */
  step() {
    /** @type {MoonrigEvent[]} */
    const events = [];
    this.#attempt(() => this.#library.call("step", this.#pointer));
    this.#afterTick(events, true);
    this.#show(1);
    return events;
  }

  /**
   * Takes one tick with a new export of the script, and keeps the scene's state. Returns that tick's events. If it
   * rejects, the last good version goes on.
   * @param {Source} pack
   */
  async reload(pack) {
    const bytes = await read(pack);
    this.#library.withCopies((copy) => {
      const file = copy([{ path: this.#path, bytes: copy(bytes), length: bytes.length }], FILE);
      this.#library.call("put_file", this.#pointer, file);
    });
    this.#library.call("reload", this.#pointer);
    this.#reported.clear();
    this.#speakers?.forget();
    this.#characters.forEach(({ binding }) => this.#attempt(() => binding?.findMorphs()));
    /** @type {MoonrigEvent[]} */
    const events = [];
    this.#afterTick(events, true);
    return events;
  }

  /** @param {import("three").AudioListener} listener Plays the lines from now on, each from its speaker's model. */
  playThrough(listener) {
    this.#speakers?.follow([]);
    this.#speakers = new Speakers(this, listener);
  }

  /** @returns {Line[]} The sounds that are playing, for subtitles or another way to play them. */
  get lines() {
    return this.#library.list(LINE, "lines", this.#pointer);
  }

  /**
   * A playing line's recording, as its file was saved.
   * @param {Line} line
   */
  lineFile(line) {
    return this.#library.bytes(1, "line_file", this.#pointer, line.id).slice();
  }

  /** @returns {number[][]} For each piece of the script's ground, the `Matrix4` that takes its triangles to the world. */
  get pieceMatrices() {
    return this.#library.list(MATRIX, "piece_matrices", this.#pointer).map(({ elements }) => elements);
  }

  /**
   * A piece's triangles, as the `position` attribute of a geometry with no index.
   * @param {number} piece
   */
  pieceTriangles(piece) {
    return this.#library.floats(9, "piece_triangles", this.#pointer, piece).slice();
  }

  /** @returns {string} All that the game has done so far, as a `.rec` file for `moonrig run SCRIPT --input FILE`. */
  recording() {
    return this.#library.get(TEXT, "recording", this.#pointer).value;
  }

  /** @returns {bigint} A hash of every character's position, parameters and pose. */
  fingerprint() {
    return this.#library.get(HASH, "fingerprint", this.#pointer).value;
  }

  /** Frees the scene, stops its sounds and gives its models back. */
  dispose() {
    this.#speakers?.follow([]);
    this.#characters.forEach((character) => character.unbind());
    this.#library.call("close", this.#pointer);
    this.#cast?.free();
    this.#pointer = 0;
    this.#cast = undefined;
  }

  /**
   * @param {MoonrigEvent[]} events Gets the tick's.
   * @param {boolean} isShown Whether the tick's pose is needed.
   */
  #afterTick(events, isShown) {
    const library = this.#library;
    for (const event of library.list(EVENT, "events", this.#pointer)) events.push(event);
    for (let text; (text = library.get(TEXT, "next_message", this.#pointer).value) !== undefined;) this.onMessage(text);
    if (!isShown) return;
    this.#characters.forEach(({ binding }) => this.#attempt(() => binding?.sample()));
    this.#speakers?.follow(this.lines);
    const view = library.get(CAMERA, "camera", this.#pointer);
    this.#views = view.fov ? [this.#views[1] ?? view, view] : [];
  }

  #open() {
    if (!this.#pointer) throw new MoonrigError("the scene has been disposed of", "invalid");
    return this.#pointer;
  }

  /** @param {number} fraction */
  #show(fraction) {
    this.#characters.forEach(({ binding }) => binding?.show(fraction));
    const [before, after] = this.#views;
    if (!this.camera || !after) return;
    const between = (/** @type {"position" | "target"} */ point) =>
      new Vector3().fromArray(before[point]).lerp(new Vector3().fromArray(after[point]), fraction);
    this.camera.position.copy(between("position"));
    this.camera.lookAt(between("target"));
    this.camera.fov = after.fov;
    this.camera.updateProjectionMatrix();
  }

  /** @param {() => void} work */
  #attempt(work) {
    try {
      work();
    } catch (error) {
      this.#report(error);
    }
  }

  /** @param {unknown} error */
  #report(error) {
    if (this.#reported.has(String(error))) return;
    this.#reported.add(String(error));
    this.onError(error);
  }
}
