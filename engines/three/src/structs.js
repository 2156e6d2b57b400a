// The structs of moonrig.h, and how they lie in WebAssembly's memory.

/** @typedef {"bool" | "i32" | "f32" | "f64" | "u64" | "text"} Type A pointer or a `size_t` is an `i32`. */
/** @typedef {{ name: string, type: Type, length: number, offset: number }} Field A length of 0 is no array. */
/** @typedef {{ size: number, fields: Field[] }} Struct */

/** @type {Record<Type, number>} */
export const SIZES = { bool: 1, i32: 4, f32: 4, text: 4, f64: 8, u64: 8 };

/**
 * Lays fields out as C does: each at a multiple of its own size.
 * @param {Record<string, Type | [Type, number]>} declared
 * @returns {Struct}
 */
function struct(declared) {
  let [end, alignment] = [0, 1];
  const fields = Object.entries(declared).map(([name, shape]) => {
    const [type, length] = typeof shape === "string" ? [shape, 0] : shape;
    const offset = Math.ceil(end / SIZES[type]) * SIZES[type];
    end = offset + SIZES[type] * Math.max(length, 1);
    alignment = Math.max(alignment, SIZES[type]);
    return { name, type, length, offset };
  });
  return { size: Math.ceil(end / alignment) * alignment, fields };
}

export const BOOL = struct({ value: "bool" });
export const INTEGER = struct({ value: "i32" });
export const HASH = struct({ value: "u64" });
export const TEXT = struct({ value: "text" });
export const MATRIX = struct({ elements: ["f32", 16] });
export const FILE = struct({ path: "text", bytes: "i32", length: "i32" });
export const CLOCK = struct({ time: "f64", dt: "f64" });
export const JOINT = struct({ name: "text", parent: "i32" });
export const BONE = struct({ name: "text", parent: "i32", rest: ["f32", 16] });
export const VALUE = struct({ numbers: ["f64", 3], text: "text", kind: "i32" });
export const CAMERA = struct({ position: ["f32", 3], target: ["f32", 3], fov: "f32" });
export const CAST = struct({ origin: ["f32", 3], direction: ["f32", 3], radius: "f32", maxDistance: "f32" });
export const HIT = struct({ distance: "f32", normal: ["f32", 3], surface: "text" });
export const BODY = struct({
  position: ["f64", 3],
  velocity: ["f64", 3],
  yaw: "f64",
  scale: "f64",
  isAirborne: "bool",
});
export const OPTIONS = struct({
  rate: "f64",
  seed: "u64",
  maxRecordedInputs: "i32",
  cast: "i32",
  user: "i32",
  hasSpheres: "bool",
  isThreadSafe: "bool",
});
export const LINE = struct({
  id: "u64",
  position: "f64",
  duration: "f64",
  speaker: "text",
  path: "text",
  text: "text",
  volume: "f32",
});
export const EVENT = struct({
  time: "f64",
  playback: "u64",
  character: "text",
  name: "text",
  layer: "text",
  edge: "text",
  reason: "text",
  state: "text",
  clip: "text",
  foot: "text",
  surface: "text",
  part: "text",
  trigger: "text",
  weight: "f32",
  speed: "f32",
  position: ["f32", 3],
});
