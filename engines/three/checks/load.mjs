// Loads a GLB as a game would, but with no browser, so textures are left out.

import { readFileSync } from "node:fs";
import { Texture } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

export async function load(path) {
  const loader = new GLTFLoader().register(() => ({ name: "no images", loadTexture: async () => new Texture() }));
  const gltf = await loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
  return { gltf, nodes: await gltf.parser.getDependencies("node") };
}

export const jsonLines = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The farthest that a joint is from its place in a trace's line, in metres. */
export function farthest({ gltf, nodes }, joints) {
  const named = new Map(gltf.parser.json.nodes.map((node, index) => [node.name, nodes[index]]).reverse());
  const distance = ([name, place]) => {
    const node = named.get(name);
    node.updateWorldMatrix(true, false);
    return Math.hypot(...place.map((part, axis) => part - node.matrixWorld.elements[12 + axis]));
  };
  return Math.max(...Object.entries(joints).map(distance));
}
