// Playheads, and what moves them: each on its own clock, in step with others by markers, or at the character's speed.

import { clamp, modulo } from "./values.mjs";

/** Seconds. Closer than this, two times are the same. */
export const SLACK = 1e-9;
/** Below this share, a clip sends no events. */
export const AUDIBLE = 0.1;
const MOST_PACE = 4;
const MOST_LAPS = 1000;

/** @typedef {{name: string, time: number, clip: string, edge?: string, foot?: string}} ClipEvent */
/**
 * @typedef {object} Lineage What a playhead has from the motions above it.
 * @property {number} weight Its share of the layer.
 * @property {number} share The same, without the fades.
 * @property {number} travel The same, with an inertial fade as a cut.
 * @property {boolean} active Its state is not being left.
 * @property {object} [group] Those with the same one keep step.
 * @property {{speed: number}} [pace] Those with the same one together cover the ground at this speed.
 */
/** @typedef {Lineage & {head: Playhead, speed: number, distance: number, audible: boolean}} Runner */

export class Playhead {
  /** @param {any} def A clip of the JSON. */
  constructor(def) {
    this.def = def;
    this.period = (def.to - def.from) * (def.mode === "ping_pong" ? 2 : 1);
    this.repeats = def.mode !== "once" && this.period > SLACK;
    this.sort = this.period <= SLACK ? "still" : !this.repeats ? "once" : def.markers.length ? "marked" : "unmarked";
    /** @type {number[]} Where its segments start. */
    this.marks = this.sort === "marked" ? def.markers.map((/** @type {{at: number}} */ marker) => marker.at) : [0];
    this.time = 0;
    this.previous = 0;
    this.finished = false;
    /** @type {Set<{name: string}>} */
    this.open = new Set();
  }

  /** @param {number} time */
  lap(time) {
    return this.repeats ? Math.floor((time + SLACK) / this.period) : 0;
  }

  /** @param {number} time */
  wrap(time) {
    return clamp(time - this.lap(time) * this.period, 0, this.period);
  }

  /** @param {number} time */
  seek(time) {
    this.time = this.previous = this.wrap(time);
    this.finished = false;
  }

  get phase() {
    return this.period > 0 ? this.wrap(this.time) / this.period : Number(this.finished);
  }

  /** Seconds of the animation. @param {number} within Seconds into the period. */
  clipTime(within) {
    const outward = Math.min(within, 2 * (this.def.to - this.def.from) - within);
    return this.def.reverse ? this.def.to - outward : this.def.from + outward;
  }

  get shownTime() {
    const [within, fps] = [this.wrap(this.time), this.def.stepped];
    return this.clipTime(
      fps && (this.repeats || within < this.period) ? Math.floor((within + SLACK) * fps) / fps : within,
    );
  }

  /** @param {number} place A segment's number, plus the share of it that has passed. */
  timeAt(place) {
    const start = (/** @type {number} */ segment) =>
      Math.floor(segment / this.marks.length) * this.period + this.marks[modulo(segment, this.marks.length) + 0];
    const segment = Math.floor(place);
    return start(segment) + (start(segment + 1) - start(segment)) * (place - segment);
  }

  get place() {
    let segment = Math.floor(this.time / this.period) * this.marks.length - 1;
    for (let count = 0; count < this.marks.length && this.timeAt(segment + 1) <= this.time; count++) segment++;
    return segment + (this.time - this.timeAt(segment)) / (this.timeAt(segment + 1) - this.timeAt(segment));
  }

  /** @param {Playhead} other */
  alignWith(other) {
    if (this.sort !== "marked" || other.sort !== "marked") return this.seek(other.phase * this.period);
    const segment = Math.floor(other.place + SLACK);
    const index = modulo(segment, other.marks.length) + 0;
    const own = this.def.markers.findIndex(
      (/** @type {any} */ marker) => marker.name === other.def.markers[index].name,
    );
    this.seek(this.timeAt((own < 0 ? index : own) + other.place - segment));
  }

  /** Whether the last tick reached a marker. @param {string | true} name */
  reached(name) {
    /** @type {(time: number, at: number) => number} */
    const count = (time, at) => (this.repeats ? this.lap(time - at) : Number(time + SLACK >= at));
    return this.def.markers.some(
      (/** @type {any} */ own) =>
        (name === true || own.name === name) && count(this.previous, own.at) !== count(this.time, own.at),
    );
  }

  /**
   * @param {Runner} runner
   * @param {(event: ClipEvent) => void} emit Its time is the share of the tick that has passed.
   */
  advance({ distance, audible }, emit) {
    this.previous = this.time;
    if (distance === 0) return;
    const [way, end, wasFinished] = [Math.sign(distance), distance > 0 ? this.period : 0, this.finished];
    this.time += distance;
    if (!this.repeats) {
      const arrived = (this.time - end) * way >= -SLACK;
      [this.time, this.finished] = [arrived ? end : this.time, arrived && this.def.mode === "once"];
    }
    if (wasFinished && this.time === this.previous) return;
    /** @type {(at: number) => number[]} Shares of the tick. The departure counts and the arrival does not, so ticks tile. */
    const crossings = (at) => {
      const first = this.lap(Math.min(this.previous, this.time)) - 1;
      const length = Math.min(this.lap(Math.max(this.previous, this.time)) - first + 1, MOST_LAPS);
      const times = this.repeats ? Array.from({ length }, (_, lap) => at + (first + lap) * this.period) : [at];
      const passed = times.filter(
        (time) => (time - this.previous) * way >= -SLACK && (this.finished || (this.time - time) * way > SLACK),
      );
      return audible ? passed.map((time) => clamp((time - this.previous) / distance, 0, 1)) : [];
    };
    for (const { name, at, foot } of this.def.events)
      crossings(at).forEach((time) => emit({ name, time, clip: this.def.name, foot }));
    const within = this.wrap(this.time - way * 3 * SLACK);
    for (const window of this.def.windows) {
      const [opens, closes] = (way > 0 ? [window.from, window.to] : [window.to, window.from]).map(crossings);
      const edges = [
        ...opens.map((time) => ({ time, isOpen: true })),
        ...closes.map((time) => ({ time, isOpen: false })),
      ];
      edges.sort((a, b) => a.time - b.time || Number(a.isOpen) - Number(b.isOpen));
      edges.push({
        time: edges.length ? 1 : 0,
        isOpen: audible && !this.finished && window.from < within && within < window.to,
      });
      edges.forEach(({ time, isOpen }) => this.setWindow(window, isOpen, time, emit));
    }
  }

  /** @type {(window: {name: string}, isOpen: boolean, time: number, emit: (event: ClipEvent) => void) => void} */
  setWindow = (window, isOpen, time, emit) => {
    if (this.open.has(window) === isOpen) return;
    this.open[isOpen ? "add" : "delete"](window);
    emit({ name: window.name, time, clip: this.def.name, edge: isOpen ? "open" : "close" });
  };
}

/** @type {<T>(items: T[], of: (item: T) => number) => number} */
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
/** @type {<T>(items: T[], of: (item: T) => number) => T} The first of equals. */
export const best = (items, of) => items.reduce((leader, item) => (of(item) > of(leader) ? item : leader), items[0]);

/** @type {(runners: Runner[]) => {team: Runner[], leader: Runner}[]} Beside marked clips, unmarked loops keep their own clocks. */
export function teams(runners) {
  return [...new Set(runners.map((runner) => runner.group))].filter(Boolean).flatMap((group) => {
    const [marked, unmarked, once] = ["marked", "unmarked", "once"].map((sort) =>
      runners.filter((runner) => runner.group === group && runner.head.sort === sort),
    );
    const formed = [marked.length ? marked : unmarked, once].filter((team) => team.length > 1);
    return formed.map((team) => ({ team, leader: best(team, (runner) => 2 * Number(runner.active) + runner.share) }));
  });
}

/** @type {(team: Runner[], leader: Runner, dt: number) => void} Each segment lasts the weighted mean of its lengths. */
function planTeam(team, leader, dt) {
  const [start, total, way] = [leader.head.place, sum(team, (own) => own.weight), leader.speed < 0 ? -1 : 1];
  const offsets = new Map(team.map((own) => [own, Math.round(own.head.place - start)]));
  const timeAt = (/** @type {Runner} */ own, /** @type {number} */ place) =>
    own.head.timeAt(place + (offsets.get(own) ?? 0));
  let [place, left] = [start, dt];
  for (let count = 0; count < MOST_LAPS; count++) {
    const segment = Math.floor(place + way * SLACK);
    const seconds = sum(team, (own) => {
      const weight = total > 0 ? own.weight / total : Number(own === leader);
      return weight > 0 ? (weight * (timeAt(own, segment + 1) - timeAt(own, segment))) / Math.abs(own.speed) : 0;
    });
    const boundary = segment + Math.max(way, 0);
    if (left <= Math.abs(boundary - place) * seconds) {
      place += (way * left) / seconds;
      break;
    }
    [place, left] = [boundary, left - Math.abs(boundary - place) * seconds];
  }
  const audible = sum(team, (own) => (own.active ? own.share : 0)) >= AUDIBLE;
  for (const own of team) {
    own.distance = place === start ? 0 : timeAt(own, place) - own.head.time;
    own.audible = audible && own === leader;
  }
}

/** @type {(runners: Runner[], dt: number) => void} Sets how far each goes in this tick, and whether it is heard. */
export function plan(runners, dt) {
  const once = () => {
    runners.forEach((own) =>
      Object.assign(own, { distance: own.speed * dt, audible: own.active && own.share >= AUDIBLE }),
    );
    teams(runners).forEach(({ team, leader }) => planTeam(team, leader, dt));
  };
  once();
  for (const pace of new Set(runners.flatMap((runner) => runner.pace ?? []))) {
    const members = runners.filter((runner) => runner.pace === pace);
    const covered = [0, 1].map((axis) =>
      sum(members, (own) => own.head.def.ground_velocity[axis] * own.distance * own.share),
    );
    const natural = Math.hypot(...covered) / sum(members, (own) => own.share);
    const factor = natural > SLACK ? Math.min((Math.abs(pace.speed) * dt) / natural, MOST_PACE) : 1;
    members.filter((own) => own.head.def.ground_velocity.some(Boolean)).forEach((own) => (own.speed *= factor));
  }
  once();
}

/** @typedef {[number, number, number, number?]} Stride Along X and Z, degrees about +Y, then any rise. */

/** @type {(a: Stride, b: Stride) => Stride} */
export function follow([x, z, yaw, rise = 0], b) {
  const [sin, cos] = [Math.sin((yaw * Math.PI) / 180), Math.cos((yaw * Math.PI) / 180)];
  return [x + cos * b[0] + sin * b[1], z - sin * b[0] + cos * b[1], yaw + b[2], rise + (b[3] ?? 0)];
}

/** @type {(head: Playhead, animation: {duration: number, travel: Stride[]}) => Stride} How far its last tick took it. */
export function stride(head, { duration, travel }) {
  const inverse = (/** @type {Stride} */ [x, z, yaw, rise = 0]) => follow([0, 0, -yaw], [-x, -z, 0, -rise]);
  const at = (/** @type {number} */ within) => {
    const place = clamp(head.clipTime(within) / duration, 0, 1) * (travel.length - 1);
    const frame = Math.min(Math.floor(place), travel.length - 2);
    return /** @type {Stride} */ (
      travel[frame].map((part = 0, axis) => part + ((travel[frame + 1][axis] ?? 0) - part) * (place - frame))
    );
  };
  const [cycle, laps] = [follow(at(head.period), inverse(at(0))), head.lap(head.time) - head.lap(head.previous)];
  let total = inverse(at(head.wrap(head.previous)));
  for (let lap = 0; lap < Math.min(Math.abs(laps), MOST_LAPS); lap++)
    total = follow(total, laps > 0 ? cycle : inverse(cycle));
  return follow(total, at(head.wrap(head.time)));
}
