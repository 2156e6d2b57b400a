// node bench.mjs PACK MODEL: times a crowd whose every bone gets its world matrix, through moonrig and through three.js's
// AnimationMixer in turn. MODEL has three clips. Each character blends two, and lays the third over its upper body.

import { readFileSync } from "node:fs";
import { AnimationClip, AnimationMixer } from "three";
import { MoonrigScene } from "../src/index.js";
import { load } from "./load.mjs";

const [ROUNDS, TICKS, UPPER_BODY] = [12, 10, "j01"];
const [pack, model] = process.argv.slice(2);
const [scene, { gltf }] = [await MoonrigScene.load(readFileSync(pack)), await load(model)];
const names = scene.characterNames;
names.forEach((name) => scene.character(name).bind(gltf.scene.clone()));

const upper = new Set();
gltf.scene.getObjectByName(UPPER_BODY).traverse((node) => upper.add(node.name));
const third = new AnimationClip(
  "third",
  1,
  gltf.animations[2].tracks.filter(({ name }) => upper.has(name.split(".")[0])),
);
const mixers = names.map((_, index) => {
  const [mixer, seed] = [new AnimationMixer(gltf.scene.clone()), (index * 0.61803398875) % 1];
  // A mixer normalises its weights, so 0.7 of the third clip over the other two is 7 to 3.
  const weights = [0.75 - seed / 2, 0.25 + seed / 2, 7 / 3];
  [gltf.animations[0], gltf.animations[1], third].forEach((clip, at) => {
    mixer.clipAction(clip).setEffectiveWeight(weights[at]).play().time = (seed + 0.25 * at) % 1;
  });
  return mixer;
});

const cases = {
  "moonrig, step": () => scene.step(),
  "moonrig, update between ticks": () => scene.update(scene.dt),
  AnimationMixer: () => mixers.forEach((mixer) => mixer.update(scene.dt).getRoot().updateMatrixWorld()),
  "AnimationMixer, local poses only": () => mixers.forEach((mixer) => mixer.update(scene.dt)),
};
scene.update(scene.dt / 2);
const least = Object.fromEntries(Object.keys(cases).map((name) => [name, Infinity]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, tick] of Object.entries(cases)) {
    const began = performance.now();
    for (let count = 0; count < TICKS; count++) tick();
    least[name] = Math.min(least[name], (1000 * (performance.now() - began)) / TICKS / names.length);
  }
}
for (const [name, microseconds] of Object.entries(least)) {
  console.log(
    `${name}: ${microseconds.toFixed(2)} µs a character, ${(least.AnimationMixer / microseconds).toFixed(1)} times AnimationMixer's speed`,
  );
}
