// Plays a scene's lines through three.js's audio.

import { Audio, PositionalAudio } from "three";

/** @typedef {import("./scene.js").Line} Line */

export class Speakers {
  /** @type {Map<string, Promise<AudioBuffer>>} Each recording by its path. */
  #decoded = new Map();
  /** @type {Map<bigint, { line: Line, audio?: Audio<any> }>} Each line as it last was, and its audio once that plays. */
  #playing = new Map();
  #scene;
  #listener;

  /**
   * @param {import("./scene.js").MoonrigScene} scene
   * @param {import("three").AudioListener} listener
   */
  constructor(scene, listener) {
    this.#scene = scene;
    this.#listener = listener;
  }

  /** @param {Line[]} lines Starts those that are new, and stops those that have gone. */
  follow(lines) {
    for (const [id, { audio }] of this.#playing) {
      if (lines.some((line) => line.id === id)) continue;
      this.#playing.delete(id);
      audio?.stop();
      audio?.removeFromParent().gain.disconnect();
    }
    // A browser is silent until the first click or key. A line that is still going then joins in where it is.
    if (this.#listener.context.state !== "running") return;
    for (const line of lines) {
      const known = this.#playing.get(line.id);
      if (known) known.line = line;
      else if (line.path) this.#start(line, line.path).catch(this.#scene.onError);
    }
  }

  /** Forgets the decoded recordings, which a reload may have changed. */
  forget() {
    this.#decoded.clear();
  }

  /**
   * @param {Line} line
   * @param {string} path
   */
  async #start(line, path) {
    /** @type {{ line: Line, audio?: Audio<any> }} */
    const playing = { line };
    this.#playing.set(line.id, playing);
    const decoding =
      this.#decoded.get(path) ?? this.#listener.context.decodeAudioData(this.#scene.lineFile(line).buffer);
    this.#decoded.set(path, decoding);
    const buffer = await decoding;
    if (!this.#playing.has(line.id)) return;
    const speaker = line.speaker === undefined ? undefined : this.#scene.character(line.speaker).binding?.root;
    const audio = speaker ? new PositionalAudio(this.#listener) : new Audio(this.#listener);
    speaker?.add(audio);
    audio.offset = playing.line.position;
    playing.audio = audio.setBuffer(buffer).setVolume(line.volume);
    audio.play();
  }
}
