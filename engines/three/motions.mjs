// Motions at play: a clip, a blend space, a state machine or nothing. Any can hold any other.

import { Playhead, SLACK, best, sum, teams } from "./clock.mjs";
import { clamp, evaluate, number } from "./values.mjs";

/** @typedef {import("./clock.mjs").Lineage} Lineage */
/** @typedef {import("./clock.mjs").Runner} Runner */
/** @typedef {import("./values.mjs").Status} Status */
/**
 * @typedef {import("./values.mjs").Scope & {
 *   groundSpeed: number, units: number, use: (name: string) => void, emit: (event: any) => void,
 * }} Context `groundSpeed` is the character's, in metres a second, and `units` are the model's in a metre.
 */

/** @type {Lineage} */
export const ROOT = { weight: 1, share: 1, travel: 1, active: true };
/** @type {Status} */
export const AT_START = { finished: false, state_time: 0, phase: 0 };
const MOST_FADES = 5;
/** @type {Record<string, (u: number) => number>} */
const EASES = { smooth: (u) => u * u * (3 - 2 * u), linear: (u) => u, in: (u) => u * u, out: (u) => u * (2 - u) };

/** @type {(def: any, cx: Context, state?: string) => Motion} */
export function enter(def, cx, state) {
  const start = { ...cx, status: AT_START };
  if (def.type === "machine") return new Machine(def, start, state ?? def.entry);
  return def.type === "clip" ? new Clip(def, start) : def.type === "blend" ? new Blend(def, start) : new Motion();
}

/** @type {(def: any, cx: Context) => {speed: number} | undefined} */
function paceOf({ match_speed: wanted }, cx) {
  return wanted === false ? undefined : { speed: (wanted === true ? cx.groundSpeed : number(wanted, cx)) * cx.units };
}

/** By itself it is nothing, and lets the layers below show. */
export class Motion {
  /** @type {Motion[]} Those within it that are not being left. */
  get active() {
    return [];
  }

  /** @type {Motion | undefined} The one within it that stands for it. */
  get leader() {
    return this.active[0];
  }

  /** @type {Playhead | undefined} */
  get head() {
    return this.leader?.head;
  }

  /** @type {Playhead[]} */
  get heads() {
    return this.active.flatMap((motion) => motion.heads);
  }

  /** @type {string | undefined} As in `move/run`. */
  get state() {
    return this.leader?.state;
  }

  /** @param {Context} cx @returns {boolean} */
  isFinished(cx) {
    return this.leader?.isFinished(cx) ?? false;
  }

  /** @param {number} age @param {Context} cx @returns {Context} */
  scope(age, cx) {
    return { ...cx, status: { finished: this.isFinished(cx), state_time: age, phase: this.head?.phase ?? 0 } };
  }

  /** Takes the transitions that hold. @param {Context} cx */
  decide(cx) {
    this.active.forEach((motion) => motion.decide(cx));
  }

  /** @param {Context} cx */
  leave(cx) {
    this.active.forEach((motion) => motion.leave(cx));
  }

  /** Moves fades and weights on, and lists the playheads. @param {[number, Context, Lineage]} _ @returns {Runner[]} */
  gather(..._) {
    return [];
  }
}

class Clip extends Motion {
  /** @param {any} def @param {Context} cx */
  constructor(def, cx) {
    super();
    this.playhead = new Playhead(def);
    const start = def.start === null ? null : number(def.start, cx);
    const unlessTold = def.mode === "once" && number(def.speed, cx) < 0 ? this.playhead.period : 0;
    this.playhead.seek(start === null ? unlessTold : def.reverse ? def.to - start : start - def.from);
  }

  get head() {
    return this.playhead;
  }

  get heads() {
    return [this.playhead];
  }

  isFinished() {
    return this.playhead.finished;
  }

  /** @param {Context} cx */
  leave(cx) {
    this.playhead.open.forEach((window) => this.playhead.setWindow(window, false, 0, cx.emit));
  }

  /** @param {number} _ @param {Context} cx @param {Lineage} lineage */
  gather(_, cx, lineage) {
    const [head, pace] = [this.playhead, lineage.pace ?? paceOf(this.playhead.def, cx)];
    return [{ ...lineage, pace, head, speed: number(head.def.speed, cx), distance: 0, audible: false }];
  }
}

class Blend extends Motion {
  /** @param {any} def @param {Context} cx */
  constructor(def, cx) {
    super();
    this.def = def;
    /** @type {{value: number, velocity: number}[]} */
    this.at = def.axes.map((/** @type {any} */ axis) => ({ value: number(axis, cx), velocity: 0 }));
    /** @type {{at: number[], motion: Motion, weight: number}[]} */
    this.points = def.points.map((/** @type {any} */ point) => ({
      at: point.at,
      motion: enter(point.motion, cx),
      weight: 0,
    }));
    this.align(cx);
  }

  /** @param {Context} cx */
  align(cx) {
    for (const { team, leader } of teams(this.gather(0, cx, ROOT))) {
      team.filter((own) => own !== leader).forEach((own) => own.head.alignWith(leader.head));
    }
  }

  get active() {
    return this.points.map((point) => point.motion);
  }

  get leader() {
    return best(this.points, (point) => point.weight).motion;
  }

  /** @param {number} dt @param {Context} cx @param {Lineage} lineage */
  gather(dt, cx, lineage) {
    this.at = this.at.map((at, axis) => damped(at, number(this.def.axes[axis], cx), this.def.damping, dt));
    const weights = weigh(
      this.def.space,
      this.points.map((point) => point.at),
      this.at.map((at) => at.value),
    );
    const [group, pace] = [this.def.sync ? (lineage.group ?? {}) : undefined, paceOf(this.def, cx) ?? lineage.pace];
    return this.points.flatMap((point, index) => {
      point.weight = weights[index];
      return point.motion.gather(dt, cx, {
        ...lineage,
        group,
        pace,
        weight: lineage.weight * point.weight,
        share: lineage.share * point.weight,
        travel: lineage.travel * point.weight,
      });
    });
  }
}

/** @type {(from: {value: number, velocity: number}, goal: number, halfLife: number, dt: number) => typeof from} */
function damped({ value, velocity }, goal, halfLife, dt) {
  const rate = (2 * Math.LN2) / halfLife;
  const [push, decay] = [velocity + (value - goal) * rate, Math.exp(-rate * dt)];
  const next = { value: goal + (value - goal + push * dt) * decay, velocity: (velocity - push * rate * dt) * decay };
  const hasArrived = halfLife < 1e-6 || (Math.abs(next.value - goal) < 1e-6 && Math.abs(next.velocity) < 1e-5);
  return hasArrived ? { value: goal, velocity: 0 } : next;
}

/** @type {(space: string, points: number[][], at: number[]) => number[]} By gradient bands, which on a line are plain shares. */
function weigh(space, points, at) {
  const progress = (/** @type {number[]} */ from, /** @type {number[]} */ to) => {
    let [way, offset] = [to, at].map((point) => point.map((part, axis) => part - from[axis]));
    if (space === "directional") {
      const [own, other, size] = [from, to, at].map((point) => Math.hypot(...point));
      const angle = (/** @type {number[]} */ [x, y]) =>
        Math.atan2(from[0] * y - from[1] * x, from[0] * x + from[1] * y);
      const between = own && other ? angle(to) : 0;
      const turned = Math.abs(between) > Math.PI - 1e-6 ? Math.abs(angle(at)) * Math.sign(between) : angle(at);
      [way, offset] = [
        [other, between],
        [size, turned],
      ].map(([length, turn]) => [(2 * (length - own)) / (own + other), 2 * turn]);
    }
    return sum([...way.keys()], (axis) => way[axis] * offset[axis]) / sum(way, (part) => part * part);
  };
  const bands = points.map((from) =>
    clamp(1 - Math.max(...points.filter((to) => to !== from).map((to) => progress(from, to))), 0, 1),
  );
  const [total, nearest] = [
    sum(bands, Number),
    best(points, (point) => -Math.hypot(...point.map((part, axis) => part - at[axis]))),
  ];
  return bands.map((band, index) => (total > 0 ? band / total : Number(points[index] === nearest)));
}

class Machine extends Motion {
  /** @param {any} def @param {Context} cx @param {string} first */
  constructor(def, cx, first) {
    super();
    this.def = def;
    /** @type {Map<string, string>} The inner state that each was left in. */
    this.leftIn = new Map();
    /** The oldest is first. Each fades in over all before it. */
    this.entries = [this.entry(first, { duration: 0 }, cx)];
  }

  /** @param {string} name @param {any} fade @param {Context} cx */
  entry(name, fade, cx) {
    const { path, motion } = this.def.states.find((/** @type {any} */ state) => state.name === name);
    cx.emit({ name: "state_enter", time: 0, state: path });
    return { name, path, fade, age: 0, motion: enter(motion, cx, motion.resume ? this.leftIn.get(name) : undefined) };
  }

  get current() {
    return this.entries[this.entries.length - 1];
  }

  get active() {
    return [this.current.motion];
  }

  /** @returns {string} */
  get state() {
    return this.current.motion.state ?? this.current.path;
  }

  /** @param {Context} cx */
  isFinished(cx) {
    return super.isFinished(cx) && !this.choose(cx);
  }

  /** @param {Context} cx */
  choose(cx) {
    const { name, age, fade, motion } = this.current;
    if (age < fade.duration - SLACK && !fade.interruptible) return undefined;
    const [scope, head] = [motion.scope(age, cx), motion.head];
    const isDue = (/** @type {any} */ { exit_time: least, during, marker }) =>
      age + SLACK >= least &&
      (during === null || motion.heads.some((own) => [...own.open].some((window) => window.name === during))) &&
      (marker === false || !head?.def.markers.length || head.finished || head.reached(marker));
    return this.def.transitions.find(
      (/** @type {any} */ own) => own.from.includes(name) && isDue(own) && evaluate(own.when, scope) === true,
    );
  }

  /** @param {Context} cx */
  decide(cx) {
    const taken = this.choose(cx);
    if (!taken) return super.decide(cx);
    const old = this.current.motion;
    evaluate(taken.when, { ...cx, read: (name) => (cx.use(name), cx.read(name)) });
    this.leave(cx);
    const entry = this.entry(taken.to, taken, cx);
    // A gait under a heavier idle still sets the feet.
    const shown = old.gather(0, old.scope(this.current.age, cx), ROOT).filter((own) => own.weight > 0);
    if (taken.entering === "sync" && shown.length) {
      const from = best(shown, (own) => own.weight + Number(own.head.sort === "marked")).head;
      entry.motion.heads.forEach((head) => head.alignWith(from));
      if (entry.motion instanceof Blend) entry.motion.align({ ...cx, status: AT_START });
    }
    this.entries = [...this.entries, entry].slice(-MOST_FADES);
  }

  /** @param {Context} cx */
  leave(cx) {
    const { name, path, motion } = this.current;
    if (motion instanceof Machine) this.leftIn.set(name, motion.current.name);
    super.leave(cx);
    cx.emit({ name: "state_exit", time: 0, state: path });
  }

  /** @param {number} dt @param {Context} cx @param {Lineage} lineage */
  gather(dt, cx, lineage) {
    this.entries.forEach((entry) => (entry.age += dt));
    this.entries.splice(
      0,
      this.entries.findLastIndex(({ age, fade }) => age >= fade.duration - SLACK),
    );
    let [left, travelLeft, group] = [1, 1, /** @type {object | undefined} */ (undefined)];
    const newestFirst = this.entries.toReversed().map(({ age, fade, motion }, index) => {
      const isOldest = index === this.entries.length - 1;
      const opacity = isOldest ? 1 : EASES[fade.ease](clamp(age / fade.duration, 0, 1));
      const [weight, travel] = [left * opacity, fade.method === "inertial" ? travelLeft : travelLeft * opacity];
      const keepsStep = !isOldest && fade.entering === "sync" && fade.method === "crossfade";
      const own = group ?? (keepsStep ? {} : undefined);
      [left, travelLeft, group] = [left - weight, travelLeft - travel, keepsStep ? own : undefined];
      const inherited = {
        ...lineage,
        group: own,
        weight: lineage.weight * weight,
        travel: lineage.travel * travel,
        active: lineage.active && index === 0,
      };
      return motion.gather(dt, motion.scope(age - dt, cx), inherited);
    });
    return newestFirst.reverse().flat();
  }
}
