// node export.mjs DIR NAME [TRACE.jsonl]: checks an export against its schema and Mermaid's parser, plays its proof through the
// module that came with it, and prints the differences as JSON.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Ajv from "ajv/dist/2020.js";
import { JSDOM } from "jsdom";
import { farthest, jsonLines, load } from "./load.mjs";

const [folder, name, tracePath] = process.argv.slice(2);
const text = (file) => readFileSync(join(folder, file), "utf8");
const graph = JSON.parse(text(`${name}.json`));
const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(text(graph.$schema)));
validate(graph);

globalThis.window = new JSDOM().window;
globalThis.document = globalThis.window.document;
const { default: mermaid } = await import("mermaid");
await mermaid.parse(text(`${name}.mmd`));
const report = {
  invalid: validate.errors ?? [],
  ticks: 0,
  changes: 0,
  wrong: [],
  wrongStates: 0,
  events: { found: 0, wanted: 0 },
  position: 0,
  joints: 0,
};

const proofPath = join(folder, `${name}.proof.jsonl`);
const ticks = existsSync(proofPath) ? jsonLines(proofPath) : [];
const [heading, trace] = [ticks.shift(), tracePath && jsonLines(tracePath)];
const { Animator } = await import(pathToFileURL(join(folder, "three/animator.mjs")));
const [model, functions] = [await load(join(folder, graph.model)), {}];
const animator = new Animator(graph, model.gltf, functions);
const words = (events) =>
  events
    .filter((event) => event.clip)
    .map((event) => `${event.name} ${event.edge} ${event.time.toFixed(4)}`)
    .sort();
for (const [index, { time, given, events, ...proved }] of ticks.entries()) {
  Object.assign(animator.params, given.params);
  given.fired.forEach((trigger) => animator.fire(trigger));
  given.functions.forEach(({ value, reads }, id) => (functions[id] = (read) => (reads.forEach(read), value)));
  animator.velocity.fromArray(given.velocity);
  Object.assign(animator.body, given.body);
  const heard = animator.update(1 / heading.rate);
  const { states, position, joints } = trace?.[index].characters[graph.character] ?? proved;
  const [found, wanted] = [
    [Object.keys(states).map((layer) => animator.state(layer)), words(heard)],
    [Object.values(states), words(events)],
  ];
  if (String(found) !== String(wanted)) report.wrong.push({ time, found, wanted });
  report.wrongStates += Number(String(found[0]) !== String(wanted[0]));
  report.events.found += found[1].length;
  report.events.wanted += wanted[1].length;
  report.changes += heard.filter((event) => event.name === "state_exit").length;
  report.position = Math.max(
    report.position,
    Math.hypot(...animator.object.position.toArray().map((part, axis) => part - position[axis])),
  );
  report.joints = Math.max(report.joints, joints ? farthest(model, joints) : 0);
  report.ticks++;
}
console.log(JSON.stringify({ ...report, wrong: report.wrong.slice(0, 3) }));
