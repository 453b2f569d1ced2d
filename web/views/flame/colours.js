// The colours of the flame graph's frames.
import { clamp, themed } from '../../base/dom.js';
import { fractionOf } from '../../base/format.js';

/** @type {Record<string, number>} */
const hueOfKind = { host: 250, engine: 305, inlined: 165 };
/** A change of this fraction gets the full colour. */
const STRONG_CHANGE = 0.5;

/** @param {string} text */
function scatter(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x5bd1e995);
  return (hash >>> 8) / 2 ** 24;
}

/**
 * Hue tells the kind of function, and varies a little by name. In a diff it tells the change.
 * The callers of a zoomed frame are faint.
 * @param {import('../../model/scene.js').Scene} scene
 * @returns {(branch: import('../../model/tree.js').Branch, isCaller: boolean) => {fill: string, ink: string}}
 */
export function frameColours({ profile, search }) {
  const lightness = Number(themed('frame-lightness'));
  const ink = themed('frame-ink');
  const quiet = { fill: themed('frame-quiet'), ink: themed('ink') };
  const match = { fill: themed('frame-match'), ink };
  const faint = themed('frame-faint-lightness');
  return ({ fn, value, old }, isCaller) => {
    /** @type {(chroma: number, hue: number) => typeof quiet} */
    const colour = (chroma, hue) =>
      isCaller
        ? { fill: `oklch(${faint} ${(chroma / 2.5).toFixed(3)} ${hue.toFixed(0)})`, ink: quiet.ink }
        : { fill: `oklch(${lightness} ${chroma.toFixed(3)} ${hue.toFixed(0)})`, ink };
    if (search) return fn >= 0 && search.hasFunction(fn) ? match : quiet;
    if (profile.isDiff) {
      if (value === old || profile.isNoise(value, old)) return quiet;
      const change = fractionOf(value - old, value > old ? value : old);
      const strength = Math.sqrt(clamp(Math.abs(change) / STRONG_CHANGE, 0, 1));
      return colour(0.015 + 0.125 * strength, change > 0 ? 25 : 250);
    }
    const { kind = '', name = '' } = profile.functions[fn] ?? {};
    if (fn < 0 || kind === 'marker') return quiet;
    const shift = scatter(name);
    return kind in hueOfKind
      ? colour(0.075, hueOfKind[kind] + 20 * shift)
      : colour(0.105, 38 + 44 * shift);
  };
}
