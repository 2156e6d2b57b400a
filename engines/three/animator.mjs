// Runs what `moonrig export` wrote in three.js: parameters, layers, state machines, blends, events and root motion.

import { Group, MathUtils, Vector3 } from "three";
import { AUDIBLE, follow, plan, stride, sum } from "./clock.mjs";
import { AT_START, ROOT, enter } from "./motions.mjs";
import { Poser } from "./pose.mjs";
import { clamp, modulo, number } from "./values.mjs";

/** @typedef {import("./values.mjs").Datum} Datum */
/** @typedef {{name: string, time: number, layer: string, clip?: string, edge?: string, foot?: string, state?: string}} Event */

const VERSION = 1;
/** What expressions read of a body at rest. */
const STILL = {
  ...{ speed: 0, forward_speed: 0, side_speed: 0, vertical_speed: 0, turn_rate: 0 },
  ...{ airborne: false, air_time: 0, landed: false, landing_speed: 0 },
};

export class Animator {
  /** @type {{def: any, motion: import("./motions.mjs").Motion, age: number}[] | undefined} */
  #layers;
  /** @type {Map<string, number>} The triggers that are set, with the seconds that each has left. */
  #fired = new Map();
  /** @type {any} */
  #graph;
  /** @type {Record<number, (read: (param: string) => Datum) => Datum>} */
  #functions;
  #poser;
  #measured = STILL;
  /** @type {number | undefined} Radians, as of the last update. */
  #lastYaw;

  /**
   * @param {any} graph NAME.json, parsed.
   * @param {{scene: import("three").Object3D, animations: import("three").AnimationClip[]}} gltf NAME.glb, loaded.
   * @param {Record<number, (read: (param: string) => Datum) => Datum>} functions In place of the script's Lua functions, by their numbers.
   */
  constructor(graph, { scene, animations }, functions = {}) {
    if (graph.format !== "moonrig graph" || graph.version !== VERSION)
      throw new Error(`this is not a moonrig graph of version ${VERSION}`);
    [this.#graph, this.#functions] = [graph, functions];
    const lost = graph.animations.find((/** @type {any} */ own) => !animations.some((clip) => clip.name === own.name));
    if (lost) throw new Error(`the model has no animation '${lost.name}'; load ${graph.model}`);
    this.#poser = new Poser(scene, animations);
    const stance = new Group().add(scene);
    stance.scale.setScalar(graph.scale);
    stance.rotation.y = MathUtils.degToRad(graph.turn);
    /** The character, to add to your scene. Root motion and `velocity` move its `position` and `rotation.y`. */
    this.object = new Group().add(stance);
    /** Metres a second, in the world. */
    this.velocity = new Vector3();
    /** @type {Record<string, number | boolean>} What your own controller knows, such as `airborne`. It overrides what is measured. */
    this.body = {};
    /** Seconds. */
    this.time = 0;
    const plain = graph.params.filter((/** @type {any} */ param) => param.type !== "trigger");
    /** @type {Record<string, Datum>} To read and write. A vector is three numbers. */
    this.params = Object.seal(
      Object.fromEntries(plain.map((/** @type {any} */ param) => [param.name, structuredClone(param.default)])),
    );
  }

  /** @param {string} trigger */
  fire(trigger) {
    const def = this.#graph.params.find(
      (/** @type {any} */ param) => param.name === trigger && param.type === "trigger",
    );
    if (!def) throw new Error(`unknown trigger '${trigger}'`);
    this.#fired.set(trigger, def.buffer);
  }

  /** A layer's active state, as in `move/run`, from the first update on. @param {string} layer */
  state(layer) {
    if (!this.#graph.layers.some((/** @type {any} */ def) => def.name === layer))
      throw new Error(`unknown layer '${layer}'`);
    return this.#layers?.find(({ def }) => def.name === layer)?.motion.state;
  }

  /** Notes how a tick moved the body, for expressions to read. @param {Vector3} offset Metres. @param {number} dt */
  #measure(offset, dt) {
    const yaw = this.object.rotation.y;
    const { x, y, z } = offset.divideScalar(dt).applyAxisAngle(new Vector3(0, 1, 0), -yaw);
    const turn = modulo(MathUtils.radToDeg(yaw - (this.#lastYaw ?? yaw)) + 180, 360) - 180;
    const speeds = { speed: Math.hypot(x, z), forward_speed: z, side_speed: x, vertical_speed: y };
    this.#measured = { ...STILL, ...speeds, turn_rate: turn / dt };
    this.#lastYaw = yaw;
  }

  /** Takes one tick, and poses the model. @param {number} dt Seconds. @returns {Event[]} In order of time. */
  update(dt) {
    if (!(dt >= 0)) throw new Error("update takes the seconds of a tick");
    if (!(this.velocity instanceof Vector3))
      throw new Error("velocity is a Vector3; use velocity.set or velocity.fromArray");
    const [events, used] = [/** @type {Event[]} */ ([]), new Set()];
    const body = { ...this.#measured, ...this.body };
    /** @type {(def: any) => import("./motions.mjs").Context} */
    const context = (def) => ({
      status: AT_START,
      body,
      read: (name) => (Object.hasOwn(this.params, name) ? this.params[name] : this.#fired.has(name)),
      call: ({ function: id, file, line }, read) => {
        if (!this.#functions[id]) throw new Error(`give function ${id} in place of the Lua at ${file}:${line}`);
        return this.#functions[id](read);
      },
      use: (name) => void used.add(name),
      emit: (event) => void events.push({ ...event, layer: def.name, time: this.time + event.time * dt }),
      units: 1 / this.#graph.scale,
      groundSpeed: Math.hypot(this.velocity.x, this.velocity.z),
    });
    /** @type {any[]} */
    const defs = this.#graph.layers;
    this.#layers ??= defs.map((def) => ({ def, motion: enter(def.motion, context(def)), age: 0 }));
    this.#layers.forEach(({ def, motion }) => motion.decide(context(def)));
    // Top first, since a layer's events and travel count only as far as those above let it show.
    const above = { visible: 1, travelling: 1, travel: /** @type {import("./clock.mjs").Stride} */ ([0, 0, 0, 0]) };
    this.#poser.apply(
      this.#layers
        .toReversed()
        .map((layer) => this.#advance(layer, context(layer.def), dt, above))
        .reverse(),
    );
    const [x, z, , y] = follow([0, 0, MathUtils.radToDeg(this.object.rotation.y) + this.#graph.turn], above.travel);
    const offset = new Vector3(x, y, z).multiplyScalar(this.#graph.scale).addScaledVector(this.velocity, dt);
    this.object.position.add(offset);
    this.object.rotation.y += MathUtils.degToRad(above.travel[2]);
    if (dt > 0) this.#measure(offset, dt);
    for (const [trigger, left] of this.#fired) {
      if (used.has(trigger) || left - dt < -1e-9) this.#fired.delete(trigger);
      else this.#fired.set(trigger, left - dt);
    }
    this.time += dt;
    return events.sort((a, b) => a.time - b.time);
  }

  /**
   * @param {{def: any, motion: import("./motions.mjs").Motion, age: number}} layer
   * @param {import("./motions.mjs").Context} cx
   * @param {number} dt
   * @param {{visible: number, travelling: number, travel: import("./clock.mjs").Stride}} above
   */
  #advance(layer, cx, dt, above) {
    const [{ def, motion }, scope] = [layer, layer.motion.scope(layer.age, cx)];
    const [weight, runners] = [
      clamp(number(def.weight, scope), 0, def.additive ? 10 : 1),
      motion.gather(dt, scope, ROOT),
    ];
    layer.age += dt;
    plan(runners, dt);
    for (const runner of runners) {
      runner.head.advance({ ...runner, audible: runner.audible && weight > 0 && above.visible >= AUDIBLE }, cx.emit);
      const animation = this.#graph.animations.find((/** @type {any} */ own) => own.name === runner.head.def.animation);
      if (def.root_motion && animation.travel && !runner.head.def.in_place) {
        stride(runner.head, animation).forEach(
          (part = 0, axis) =>
            (above.travel[axis] = (above.travel[axis] ?? 0) + part * runner.travel * weight * above.travelling),
        );
      }
    }
    const presence = def.additive ? 0 : weight * sum(runners, (runner) => runner.weight);
    above.visible *= def.mask || def.keyed ? 1 : 1 - presence;
    above.travelling *= def.root_motion ? 1 - presence : 1;
    const samples = runners
      .filter((runner) => runner.weight > 0)
      .map(({ head, weight }) => ({
        animation: head.def.animation,
        time: head.shownTime,
        first: head.def.from,
        weight,
      }));
    return { def, weight, samples };
  }
}
