// node trace.mjs PACK SECONDS [RECORDING]: prints a pack's joints as a trace does. Of a recording it takes the keys.

import { readFileSync } from "node:fs";
import { MoonrigScene } from "../src/index.js";

const [pack, seconds, recording] = process.argv.slice(2);
// The small build is used wherever it will do.
const scene = await MoonrigScene.load(readFileSync(pack)).catch((error) => {
  if (!error.message.includes("ragdolls: true")) throw error;
  return MoonrigScene.load(readFileSync(pack), { ragdolls: true });
});
const keys = [...(recording ? readFileSync(recording, "utf8") : "").matchAll(/^(\d+) (down|up) (\w+)$/gm)];
scene.onMessage = console.error;
scene.onError = (error) => {
  throw error;
};

const traced = (name) => {
  const [{ joints }, pose] = [scene.character(name), scene.character(name).worldPose()];
  const places = joints.map((joint, index) => [joint.name, [...pose.subarray(16 * index + 12, 16 * index + 15)]]);
  return [name, { joints: Object.fromEntries(places) }];
};
for (let tick = 0; tick < Math.round(seconds / scene.dt); tick++) {
  keys.filter(([, at]) => Number(at) === tick).forEach(([, , way, key]) => scene.setKey(key, way === "down"));
  scene.step();
  console.log(JSON.stringify({ characters: Object.fromEntries(scene.characterNames.map(traced)) }));
}
