// moonrig for three.js: runs a pack from `moonrig export`, and drives the game's own models with it.

export { Character } from "./character.js";
export { groundOf } from "./ground.js";
export { MoonrigError } from "./library.js";
export { MoonrigScene } from "./scene.js";

/** @typedef {import("./scene.js").MoonrigEvent} MoonrigEvent */
/** @typedef {import("./scene.js").Options} Options */
/** @typedef {import("./scene.js").Line} Line */
/** @typedef {import("./ground.js").Ground} Ground */
