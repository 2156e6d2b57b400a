// node bake.mjs BAKE.glb [TRACE.jsonl]: what Khronos's validator and three.js make of a file, as JSON.

import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, Box3, LoopOnce } from "three";
import { farthest, jsonLines, load } from "./load.mjs";

const [path, tracePath] = process.argv.slice(2);
const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(path)), { maxIssues: 0 });
const model = await load(path);
const { scene, animations } = model.gltf;
const report = {
  errors: issues.messages.filter((message) => message.severity === 0).slice(0, 5),
  clips: animations.map((clip) => ({
    name: clip.name,
    duration: clip.duration,
    keys: clip.tracks.map((track) => track.times.length),
  })),
  joints: 0,
  morphs: 0,
  compared: 0,
};
const mixer = new AnimationMixer(scene);
for (const line of tracePath ? jsonLines(tracePath) : []) {
  const [character] = Object.values(line.characters);
  Object.assign(mixer.clipAction(animations[0]).reset().setLoop(LoopOnce).play(), { clampWhenFinished: true });
  mixer.setTime(line.time);
  report.joints = Math.max(report.joints, farthest(model, character.joints));
  scene.traverse((node) => {
    const targets = Object.entries(node.morphTargetDictionary ?? {});
    // With in-betweens a target's weight is not its channel's, and the bounds tell.
    for (const [name, index] of targets.some(([name]) => name.includes("@")) ? [] : targets) {
      report.morphs = Math.max(
        report.morphs,
        Math.abs(node.morphTargetInfluences[index] - (character.morphs[name] ?? 0)),
      );
    }
  });
  report.compared++;
}
scene.updateMatrixWorld(true);
const { min, max } = new Box3().setFromObject(scene, true);
console.log(JSON.stringify({ ...report, bounds: [min.toArray(), max.toArray()] }));
