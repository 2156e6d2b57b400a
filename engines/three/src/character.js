// One character of a scene: its controls, its parameters and its pose.

import { Vector3 } from "three";
import { MoonrigError } from "./library.js";
import { Binding } from "./binding.js";
import { BODY, JOINT, TEXT, VALUE } from "./structs.js";

/** @typedef {{ x: number, y: number, z: number }} Point */
/**
 * @typedef {object} Body
 * @property {Vector3} position Its origin in the world, in metres.
 * @property {Vector3} velocity Metres a second.
 * @property {number} yaw Degrees from +Z toward +X.
 * @property {number} scale
 * @property {boolean} isAirborne
 */

/** A character, from `MoonrigScene.character`. It stands for the name, so it survives a reload. */
export class Character {
  #library;
  #scene;
  #handle;
  /**
   * @type {Binding | undefined}
   */
  binding;

  /**
   * @param {import("./library.js").Library} library
   * @param {() => number} scene
   * @param {number} handle
   */
  constructor(library, scene, handle) {
    this.#library = library;
    this.#scene = scene;
    this.#handle = handle;
  }

  /**
   * Drives a model from now on, in place of any other. It must be at rest, and loaded from the character's own file or
   * its exported GLB. If its skeleton does not match, this throws and says how.
   * @param {import("three").Object3D} model
   */
  bind(model) {
    if (!model?.isObject3D) throw new MoonrigError("bind takes an Object3D, such as a glTF's scene", "invalid");
    this.unbind();
    this.binding = new Binding(this.#library, this.#scene(), this.#handle, model);
  }

  /** Stops driving the model. */
  unbind() {
    this.binding?.release();
    this.binding = undefined;
  }

  /**
   * Steers a character that has a controller, until the next call.
   * @param {Point} velocity Metres a second.
   * @param {number} [yaw] The degrees to face, if not the way that it goes.
   */
  steer({ x, z }, yaw) {
    if (yaw === undefined) this.#call("steer", x, z);
    else this.#call("strafe", x, z, yaw);
  }

  /** @param {number} [height] Metres, if not the controller's own `jump_height`. */
  jump(height = 0) {
    this.#call("jump", height);
  }

  /**
   * Puts the character where the game has it.
   * @param {Point} position
   * @param {number} yaw Degrees from +Z toward +X.
   */
  place({ x, y, z }, yaw) {
    this.#call("place", x, y, z, yaw);
  }

  /** @param {Point} velocity The metres a second by which a character with no controller moves. */
  setVelocity({ x, y, z }) {
    this.#call("set_velocity", x, y, z);
  }

  /**
   * Sets a parameter, to a value of the kind that the script declared.
   * @param {string} name
   * @param {number | boolean | string | Point} value
   */
  set(name, value) {
    if (typeof value === "object") this.#call("set_vector", name, value.x, value.y, value.z);
    else
      this.#call(
        typeof value === "number" ? "set_number" : typeof value === "string" ? "set_text" : "set_bool",
        name,
        value,
      );
  }

  /**
   * @param {string} name
   * @returns {number | boolean | string | Point}
   */
  get(name) {
    const {
      numbers: [x, y, z],
      text,
      kind,
    } = this.#library.get(VALUE, "get", this.#scene(), this.#handle, name);
    return [x, x !== 0, text, { x, y, z }][kind];
  }

  /** @param {string} trigger */
  fire(trigger) {
    this.#call("fire", trigger);
  }

  /**
   * A layer's active state, as in `move/run`.
   * @param {string} layer
   * @returns {string}
   */
  state(layer) {
    return this.#library.get(TEXT, "state", this.#scene(), this.#handle, layer).value;
  }

  /** @returns {Body} */
  get body() {
    const body = this.#library.get(BODY, "body", this.#scene(), this.#handle);
    return {
      ...body,
      position: new Vector3().fromArray(body.position),
      velocity: new Vector3().fromArray(body.velocity),
    };
  }

  /** @returns {{ name: string, parent: number }[]} The model's joints, parents first. A top one's parent is -1. */
  get joints() {
    return this.#library.list(JOINT, "joints", this.#scene(), this.#handle);
  }

  /** @returns {Float32Array} Each of `joints` in the world, as 16 numbers in the order of a `Matrix4`. */
  worldPose() {
    return this.#library.floats(16, "world_pose", this.#scene(), this.#handle).slice();
  }

  /**
   * @param {string} name
   * @param {import("./library.js").Argument[]} values
   */
  #call(name, ...values) {
    this.#library.call(name, this.#scene(), this.#handle, ...values);
  }
}
