// Values of an exported graph. An expression comes as a tree, so nothing is parsed and no text is ever run.

/** @typedef {number | boolean | string | number[]} Datum */
/** @typedef {number | boolean | {tree: any} | {function: number, file: string, line: number}} Value */
/** @typedef {{finished: boolean, state_time: number, phase: number}} Status */
/**
 * @typedef {object} Scope
 * @property {(name: string) => Datum} read Gives a parameter.
 * @property {(value: {function: number, file: string, line: number}, read: (name: string) => Datum) => Datum} call
 * @property {Record<string, number | boolean>} body How the body moves, as in `speed` and `airborne`.
 * @property {Status} status
 */

/** @typedef {(...operands: any[]) => Datum} Operation */

/** @type {(apply: (a: number, b: number) => number) => Operation} */
const componentwise = (apply) => (a, b) =>
  Array.isArray(a) || Array.isArray(b) ? [0, 1, 2].map((axis) => apply(a[axis] ?? a, b[axis] ?? b)) : apply(a, b);
/** @type {(a: Datum, b: Datum) => boolean} */
const equal = (a, b) => (Array.isArray(a) && Array.isArray(b) ? a.every((part, axis) => part === b[axis]) : a === b);

/** @type {(x: number, least: number, most: number) => number} */
export const clamp = (x, least, most) => Math.min(Math.max(x, least), most);
/** @type {(a: number, b: number) => number} The sign is the divisor's, as in Lua. */
export const modulo = (a, b) => ((a % b) * b < 0 ? (a % b) + b : a % b);

const { abs, acos, asin, ceil, cos, exp, floor, max, min, sin, sqrt, tan } = Math;
/** @type {Record<string, Operation>} */
const OPERATIONS = {
  ...{ abs, acos, asin, ceil, clamp, cos, exp, floor, max, min, sin, sqrt, tan },
  "+": componentwise((a, b) => a + b),
  "-": componentwise((a, b) => a - b),
  "*": componentwise((a, b) => a * b),
  "/": componentwise((a, b) => a / b),
  "//": (a, b) => Math.floor(a / b),
  "%": modulo,
  "^": Math.pow,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "==": equal,
  "~=": (a, b) => !equal(a, b),
  // Only false is false: 0 and "" are true, as in Lua. Both sides are read, since a transition uses up every trigger that it names.
  and: (a, b) => (a === false ? a : b),
  or: (a, b) => (a === false ? b : a),
  not: (a) => a === false,
  atan: (y, x = 1) => Math.atan2(y, x),
  log: (x, base = Math.E) => Math.log(x) / Math.log(base),
  fmod: (a, b) => a % b,
  deg: (x) => (x * 180) / Math.PI,
  rad: (x) => (x * Math.PI) / 180,
  vec3: (...parts) => parts,
  x: (vector) => vector[0],
  y: (vector) => vector[1],
  z: (vector) => vector[2],
  length: (vector) => Math.hypot(...vector),
};

/** @type {(tree: any, scope: Scope) => Datum} */
function walk(tree, scope) {
  if (!Array.isArray(tree)) return tree;
  const [name, ...operands] = tree;
  if (name === "param") return scope.read(operands[0]);
  if (name === "body") return scope.body[operands[0]];
  if (operands.length === 0) return scope.status[/** @type {keyof Status} */ (name)];
  return OPERATIONS[name](...operands.map((operand) => walk(operand, scope)));
}

/** @type {(value: Value, scope: Scope) => Datum} */
export function evaluate(value, scope) {
  if (typeof value !== "object") return value;
  return "tree" in value ? walk(value.tree, scope) : scope.call(value, scope.read);
}

/** @type {(value: Value, scope: Scope) => number} What is not finite counts as 0. */
export function number(value, scope) {
  const result = Number(evaluate(value, scope));
  return Number.isFinite(result) ? clamp(result, -1e9, 1e9) : 0;
}
