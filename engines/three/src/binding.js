// Poses a three.js model. Each node's `matrixWorld` becomes a view of one buffer, so a whole pose is a single copy.

import { Matrix4, Mesh, SkinnedMesh } from "three";
import { BONE, INTEGER, TEXT } from "./structs.js";

/** @typedef {import("three").Object3D} Object3D */

/**
 * A node's name in its file, which a loader may have changed.
 * @param {Object3D} node
 * @returns {string}
 */
const nameOf = (node) => node.userData.name ?? node.userData.originalName ?? node.name;

/**
 * Interpolates lists of matrices. The last row of each never changes.
 * @param {Float32Array} shown
 * @param {Float32Array} before
 * @param {Float32Array} after
 * @param {number} fraction
 */
function blend(shown, before, after, fraction) {
  for (let at = 0, end = shown.length; at < end; at += 4) {
    const x = before[at];
    const y = before[at + 1];
    const z = before[at + 2];
    shown[at] = x + (after[at] - x) * fraction;
    shown[at + 1] = y + (after[at + 1] - y) * fraction;
    shown[at + 2] = z + (after[at + 2] - z) * fraction;
  }
}

export class Binding {
  #library;
  #scene;
  #character;
  #handle;
  /** @type {Object3D[]} */
  #nodes = [];
  /** What each node had before it was bound. */
  #own;
  /** The pose that the nodes show, and those of the last two ticks. */
  #shown;
  /** @type {Float32Array} */
  #before;
  /** @type {Float32Array} */
  #after;
  /** @type {{ influences: number[], indices: number[] }[]} */
  #morphs = [];

  /**
   * @param {import("./library.js").Library} library
   * @param {number} scene
   * @param {number} character
   * @param {Object3D} root
   */
  constructor(library, scene, character, root) {
    this.#library = library;
    this.#scene = scene;
    this.#character = character;
    this.root = root;
    root.traverse((node) => this.#nodes.push(node));
    const indices = new Map(this.#nodes.map((node, index) => [node, index]));
    const bones = this.#nodes.map((node) => {
      if (node === root) return { name: nameOf(root), parent: -1, rest: new Matrix4().scale(root.scale).elements };
      if (node.matrixAutoUpdate) node.updateMatrix();
      return { name: nameOf(node), parent: indices.get(node.parent ?? root), rest: node.matrix.elements };
    });
    this.#handle = library.withCopies((copy) =>
      library.get(INTEGER, "bind", scene, character, copy(bones, BONE), bones.length),
    ).value;
    this.#shown = new Float32Array(16 * bones.length);
    this.#before = this.#shown.slice();
    this.#after = this.#shown.slice();
    this.#own = this.#nodes.map(({ matrixWorld, matrixAutoUpdate, matrixWorldAutoUpdate, frustumCulled }) => ({
      elements: matrixWorld.elements,
      flags: { matrixAutoUpdate, matrixWorldAutoUpdate, frustumCulled },
    }));
    this.#nodes.forEach((node, index) => {
      node.matrixWorld.elements = /** @type {any} */ (this.#shown.subarray(16 * index, 16 * index + 16));
      node.matrixAutoUpdate = node.matrixWorldAutoUpdate = false;
      // A skin's bounds are measured once, and a ragdoll soon leaves them.
      if (node instanceof SkinnedMesh) node.frustumCulled = false;
    });
    this.findMorphs();
    this.sample();
    this.sample();
    this.show(1);
  }

  /** Pairs each mesh's morph targets with the character's. A reload may change those. */
  findMorphs() {
    const library = this.#library;
    this.#morphs = this.#nodes.flatMap((node) => {
      if (!(node instanceof Mesh) || !node.morphTargetDictionary || !node.morphTargetInfluences) return [];
      const influences = node.morphTargetInfluences;
      const names = influences.map(() => ({ value: "" }));
      Object.entries(node.morphTargetDictionary).forEach(([value, index]) => (names[index] = { value }));
      // A glTF mesh with several materials is a group, which has the node's name.
      const mesh = node.userData.name ?? node.parent?.userData.name ?? node.name;
      return library.withCopies((copy) => {
        const found = copy(
          names.map(() => ({ value: -1 })),
          INTEGER,
        );
        library.call("find_morphs", this.#scene, this.#character, mesh, copy(names, TEXT), found, names.length);
        return [{ influences, indices: names.map((_, index) => library.read(INTEGER, found + 4 * index).value) }];
      });
    });
  }

  /** Takes the pose of the tick that has just ended. */
  sample() {
    const pose = this.#library.floats(16, "bound_world_pose", this.#scene, this.#handle);
    [this.#before, this.#after] = [this.#after, this.#before];
    this.#after.set(pose);
    if (this.#morphs.length === 0) return;
    const weights = this.#library.floats(1, "morph_weights", this.#scene, this.#character);
    for (const { influences, indices } of this.#morphs) {
      indices.forEach((index, target) => index >= 0 && (influences[target] = weights[index]));
    }
  }

  /**
   * Shows the pose part of the way from the tick before the last to the last.
   * @param {number} fraction
   */
  show(fraction) {
    const shown = this.#shown;
    if (fraction === 1) shown.set(this.#after);
    else blend(shown, this.#before, this.#after, fraction);
    this.root.position.fromArray(shown, 12);
    this.root.rotation.set(0, Math.atan2(shown[8], shown[10]), 0);
  }

  /** Gives the nodes back to three.js. */
  release() {
    this.#library.call("unbind", this.#scene, this.#handle);
    this.#nodes.forEach((node, index) => {
      node.matrixWorld.elements = this.#own[index].elements;
      Object.assign(node, this.#own[index].flags);
    });
  }
}
