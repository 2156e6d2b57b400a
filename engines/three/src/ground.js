// The game's world as the ground that characters stand on.

import { Matrix3, Raycaster, Vector3 } from "three";
import { CAST, HIT } from "./structs.js";

/** @typedef {{ distance: number, normal: import("./character.js").Point, surface?: string }} Hit */
/**
 * Casts a ray into the game's world. It must not call its own scene.
 * @typedef {(origin: Vector3, direction: Vector3, maxDistance: number) => Hit | null | undefined} Ground
 */

/**
 * Makes meshes the ground. Footsteps report a mesh's `userData.surface`. Leave the characters' own models out.
 * @param {import("three").Object3D[]} objects They and their children, as of their last `updateMatrixWorld`.
 * @returns {Ground}
 */
export function groundOf(objects) {
  const [raycaster, toWorld] = [new Raycaster(), new Matrix3()];
  return (origin, direction, maxDistance) => {
    raycaster.set(origin, direction);
    raycaster.far = maxDistance;
    const hit = raycaster.intersectObjects(objects).find(({ face }) => face);
    if (!hit?.face) return null;
    const normal = hit.face.normal.applyNormalMatrix(toWorld.getNormalMatrix(hit.object.matrixWorld));
    return { distance: hit.distance, normal, surface: hit.object.userData.surface };
  };
}

/**
 * Makes a C function of a ground. What the ground throws goes to `onError`, and counts as a miss.
 * @param {import("./library.js").Library} library
 * @param {Ground} ground
 * @param {(error: unknown) => void} onError
 */
export function castFunction(library, ground, onError) {
  /** @type {number[]} The last hit's surface name, which must last until the next cast. */
  const owned = [];
  const freeName = () => owned.splice(0).forEach((pointer) => library.module._free(pointer));
  const pointer = library.module.addFunction((_user, cast, place) => {
    try {
      const { origin, direction, maxDistance } = library.read(CAST, cast);
      const hit = ground(new Vector3().fromArray(origin), new Vector3().fromArray(direction), maxDistance);
      if (!hit) return 0;
      freeName();
      library.write(HIT, place, { ...hit, normal: [hit.normal.x, hit.normal.y, hit.normal.z] }, owned);
      return 1;
    } catch (error) {
      onError(error);
      return 0;
    }
  }, "iiii");
  const free = () => {
    freeName();
    library.module.removeFunction(pointer);
  };
  return { pointer, free };
}
