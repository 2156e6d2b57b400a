// The demo's playground in three.js. It loads what `moonrig export scripts/demo.lua -o out` writes.

import { MoonrigScene } from "moonrig";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const showError = (/** @type {unknown} */ error) => (status.textContent = String(error));

const renderer = new THREE.WebGLRenderer({ antialias: true });
const camera = new THREE.PerspectiveCamera();
const world = new THREE.Scene();
document.body.append(renderer.domElement);
renderer.shadowMap.enabled = true;
world.background = new THREE.Color(0x9db8d2);

const sun = new THREE.DirectionalLight(0xffffff, 2.5);
sun.position.set(6, 12, 8);
sun.castShadow = true;
sun.shadow.normalBias = 0.03;
sun.shadow.mapSize.setScalar(2048);
Object.assign(sun.shadow.camera, { left: -10, right: 10, top: 10, bottom: -10 });
const floor = new THREE.Mesh(
  new THREE.PlaneGeometry(200, 200).rotateX(-Math.PI / 2),
  new THREE.MeshStandardMaterial({ color: 0x6f7d6a }),
);
floor.receiveShadow = true;
world.add(camera, sun, floor, new THREE.HemisphereLight(0xffffff, 0x556055, 1.5));

function resize() {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
}

/**
 * Makes a mesh for each piece of ground that the script declared.
 * @param {MoonrigScene} rig
 */
function addPieces(rig) {
  return rig.pieceMatrices.map((_, piece) => {
    const geometry = new THREE.BufferGeometry().setAttribute(
      "position",
      new THREE.BufferAttribute(rig.pieceTriangles(piece), 3),
    );
    geometry.computeVertexNormals();
    const mesh = new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ color: 0xb9b2a6 }));
    Object.assign(mesh, { matrixAutoUpdate: false, castShadow: true, receiveShadow: true });
    world.add(mesh);
    return mesh;
  });
}

/**
 * Passes the keys and the mouse to the script.
 * @param {MoonrigScene} rig
 * @param {THREE.AudioListener} listener
 */
function listen(rig, listener) {
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const key = /^(?:Key|Arrow)(\w+)|^(Space|Shift)/.exec(event.code);
    if (!key) return;
    rig.setKey(key[1] ?? key[2], event.type === "keydown");
    listener.context.resume();
  };
  addEventListener("keydown", onKey);
  addEventListener("keyup", onKey);
  renderer.domElement.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (!buttons) return;
    rig.setAxis("look_x", 0.3 * movementX);
    rig.setAxis("look_y", -0.3 * movementY);
  });
  document.querySelector("#save")?.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([rig.recording()]));
    Object.assign(document.createElement("a"), { href, download: "demo.rec" }).click();
  });
}

async function play() {
  const [rig, gltf] = await Promise.all([
    MoonrigScene.load("out/demo.moonrig"),
    new GLTFLoader().loadAsync("out/hero.glb"),
  ]);
  const hero = rig.character("hero");
  gltf.scene.traverse((node) => (node.castShadow = true));
  world.add(gltf.scene);
  hero.bind(gltf.scene);

  const listener = new THREE.AudioListener();
  camera.add(listener);
  rig.playThrough(listener);
  rig.camera = camera;
  rig.onError = showError;
  listen(rig, listener);

  const pieces = addPieces(rig);
  const timer = new THREE.Timer();
  status.textContent = "Ready";
  renderer.setAnimationLoop(() => {
    for (const event of rig.update(timer.update().getDelta())) {
      if (event.name === "footstep") status.textContent = `${hero.state("body")}: ${event.foot} on ${event.surface}`;
    }
    rig.pieceMatrices.forEach((matrix, piece) => pieces[piece].matrix.fromArray(matrix));
    renderer.render(world, camera);
  });
}

addEventListener("resize", resize);
resize();
play().catch(showError);
