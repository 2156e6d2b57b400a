// node course.mjs PACK MODEL RECORDING: runs engines/course.lua on a three.js model, prints its joints and morphs as a
// trace does, and saves the recording. It also checks what a game gets when things go wrong.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { BoxGeometry, Group, Mesh, Vector3 } from "three";
import { MoonrigScene, groundOf } from "../src/index.js";
import { load } from "./load.mjs";

const [packPath, modelPath, recordingPath] = process.argv.slice(2);
const pack = readFileSync(packPath);
const [scene, { gltf, nodes }] = [await MoonrigScene.load(pack), await load(modelPath)];
const hero = scene.character("hero");
scene.onError = assert.ifError;
hero.bind(gltf.scene);

const inputs = {
  0: () => hero.steer(new Vector3(0, 0, 1.4)),
  30: () => scene.setKey("t", true),
  60: () => hero.fire("wave"),
  150: () => hero.set("smile", 0.75),
  200: () => hero.steer(new Vector3(2.5, 0, -1)),
  260: () => hero.jump(),
};
const heard = new Set();
for (let tick = 0; tick < 360; tick++) {
  inputs[tick]?.();
  scene.step().forEach((event) => heard.add(`${event.character} ${event.name} ${event.surface ?? event.state}`));
  if (tick === 40) assert.equal(new TextDecoder().decode(scene.lineFile(scene.lines[0]).subarray(0, 4)), "OggS");
  const [joints, morphs] = [{}, {}];
  nodes.forEach((node) => (joints[node.userData.name] = node.getWorldPosition(new Vector3()).toArray()));
  gltf.scene.traverse(({ morphTargetDictionary = {}, morphTargetInfluences }) => {
    Object.entries(morphTargetDictionary).forEach(([name, index]) => (morphs[name] = morphTargetInfluences[index]));
  });
  console.log(JSON.stringify({ characters: { hero: { joints, morphs } } }));
}
writeFileSync(recordingPath, scene.recording());
assert(heard.has("hero footstep stone") && heard.has("hero state_enter wave"), [...heard].join());
assert.equal(hero.get("smile"), 0.75);

await assert.rejects(scene.reload(pack.subarray(0, 1000)), { kind: "bad_file", message: /damaged or cut short/ });
await scene.reload(pack);
assert.throws(() => hero.set("smiel", 1), { kind: "unknown_name", message: /smile/ });
assert.throws(() => hero.bind(new Group()), { message: /skeleton does not match/ });
assert.equal(scene.update(0.1).filter(({ character }) => character !== "hero").length, 0);
assert(Math.abs(scene.time - 367 / 60) < 1e-9);
scene.dispose();
assert.throws(() => hero.jump(), { kind: "invalid" });

const deck = new Mesh(new BoxGeometry(20, 1, 20));
deck.position.y = -1.5;
deck.userData.surface = "deck";
deck.updateMatrixWorld();
const aboard = await MoonrigScene.load(pack, { ground: groundOf([deck]) });
aboard.character("hero").steer(new Vector3(1.4, 0, 0));
const surfaces = Array.from({ length: 120 }, () => aboard.step()).flatMap((events) =>
  events.map(({ surface }) => surface),
);
assert(surfaces.includes("deck") && Math.abs(aboard.character("hero").body.position.y + 1) < 0.01);
