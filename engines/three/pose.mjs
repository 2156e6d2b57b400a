// Blends layers of clips onto a three.js model. AnimationMixer has no layers and no masks, so this samples the tracks itself.

import { PropertyBinding, Quaternion } from "three";

/** @typedef {{animation: string, time: number, weight: number, first: number}} Sample `first` is the start of its range. */
/**
 * @typedef {object} Channel One joint's position, rotation or scale, or one morph's weight.
 * @property {string} kind
 * @property {string} name Of the joint or morph, as in the file.
 * @property {number[]} rest
 * @property {(value: number[]) => void} write
 * @property {Map<string, (time: number) => number[]>} tracks By animation.
 */

/** @type {(a: number[], b: number[]) => number} */
const dot = (a, b) => a.reduce((total, part, index) => total + part * b[index], 0);
/** @type {(value: number[]) => number[]} */
const unit = (value) => value.map((part) => part / (Math.hypot(...value) || 1));

/** @type {(channel: Channel, a: number[], b: number[], weight: number) => number[]} A rotation is added along the shorter arc. */
function plus({ kind }, a, b, weight) {
  const signed = kind === "quaternion" && dot(a, b) < 0 ? -weight : weight;
  return a.map((part, index) => part + b[index] * signed);
}

/** @type {(channel: Channel, below: number[], parts: {value: number[], weight: number}[], weight: number) => number[]} */
function blended(channel, below, parts, weight) {
  const total = parts.reduce((all, part) => all + part.weight, 0);
  if (total === 0) return below;
  const mean = parts.reduce(
    (all, part) => plus(channel, all, part.value, part.weight / total),
    below.map(() => 0),
  );
  const [share, tidy] = [
    weight * Math.min(total, 1),
    channel.kind === "quaternion" ? unit : (/** @type {number[]} */ own) => own,
  ];
  return tidy(
    plus(
      channel,
      below.map((part) => part * (1 - share)),
      tidy(mean),
      share,
    ),
  );
}

/** @type {(channel: Channel, below: number[], base: number[], target: number[], weight: number) => number[]} */
function added({ kind }, below, base, target, weight) {
  if (kind === "scale")
    return below.map(
      (part, axis) => part * (1 + (Math.abs(base[axis]) > 1e-6 ? target[axis] / base[axis] - 1 : 0) * weight),
    );
  if (kind !== "quaternion") return below.map((part, axis) => part + (target[axis] - base[axis]) * weight);
  const [under, from, to] = [below, base, target].map((value) => new Quaternion().fromArray(value));
  return under.multiply(new Quaternion().slerp(from.invert().multiply(to), weight)).toArray();
}

export class Poser {
  /** @param {import("three").Object3D} model @param {import("three").AnimationClip[]} clips */
  constructor(model, clips) {
    /** @type {Map<string, Channel>} */
    this.channels = new Map();
    for (const clip of clips) {
      for (const track of clip.tracks) {
        const { nodeName, propertyName: kind } = PropertyBinding.parseTrackName(track.name);
        const [node, curve] = /** @type {any[]} */ ([
          PropertyBinding.findNode(model, nodeName),
          /** @type {any} */ (track).createInterpolant(),
        ]);
        /** @type {(key: string, made: Omit<Channel, "tracks" | "kind">, sample: (time: number) => number[]) => void} */
        const bind = (key, made, sample) => {
          const channel = this.channels.get(key) ?? { ...made, kind, tracks: new Map() };
          this.channels.set(key, channel);
          channel.tracks.set(clip.name, sample);
        };
        if (node && kind === "morphTargetInfluences") {
          for (const [name, index] of Object.entries(node.morphTargetDictionary)) {
            const write = (/** @type {number[]} */ [weight]) => void (node[kind][index] = weight);
            bind(`${track.name}.${index}`, { name, rest: [node[kind][index]], write }, (time) => [
              curve.evaluate(time)[index],
            ]);
          }
        } else if (node) {
          const write = (/** @type {number[]} */ value) => void node[kind].fromArray(value);
          bind(track.name, { name: node.userData.name, rest: node[kind].toArray(), write }, (time) => [
            ...curve.evaluate(time),
          ]);
        }
      }
    }
  }

  /** @param {{def: any, weight: number, samples: Sample[]}[]} layers Bottom first. */
  apply(layers) {
    for (const channel of this.channels.values()) {
      /** @type {(animation: string, time: number) => number[]} */
      const at = (animation, time) => channel.tracks.get(animation)?.(time) ?? channel.rest;
      const overlay = (/** @type {number[]} */ below, /** @type {typeof layers[0]} */ { def, weight, samples }) => {
        const weights = def.mask?.[channel.kind === "morphTargetInfluences" ? "morphs" : "joints"];
        // An in-between, such as `smile@50`, goes with its morph.
        const name =
          weights && Object.hasOwn(weights, channel.name) ? channel.name : channel.name.replace(/@-?\d+$/, "");
        const masked = weight * (!weights ? 1 : Object.hasOwn(weights, name) ? weights[name] : 0);
        const own =
          def.keyed || def.additive ? samples.filter((sample) => channel.tracks.has(sample.animation)) : samples;
        const parts = (/** @type {(sample: Sample) => number[]} */ read) =>
          own.map((sample) => ({ value: read(sample), weight: sample.weight }));
        if (masked === 0) return below;
        const shown = parts((sample) => at(sample.animation, sample.time));
        if (!def.additive) return blended(channel, below, shown, masked);
        const base = parts(({ animation, first }) =>
          def.additive === "first_frame" ? at(animation, first) : at(def.additive.animation, def.additive.time),
        );
        return added(
          channel,
          below,
          blended(channel, channel.rest, base, 1),
          blended(channel, channel.rest, shown, 1),
          masked,
        );
      };
      channel.write(layers.reduce(overlay, channel.rest));
    }
  }
}
