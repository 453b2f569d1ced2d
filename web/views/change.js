// A change between two profiles, coloured by its direction.
import { element, titled } from '../base/dom.js';
import { changeText } from '../base/format.js';

/** @type {(profile: import('../model/profile.js').Profile, value: bigint, old: bigint, decimals?: number) => HTMLElement} */
export function changeElement(profile, value, old, decimals) {
  const isNoise = profile.isNoise(value, old);
  const style = isNoise || value === old ? 'dim' : value > old ? 'worse' : 'better';
  const text = `${isNoise ? '~ ' : ''}${changeText(profile.metrics[0], value, old, decimals)}`;
  return titled(element('span', `figure ${style}`, text), isNoise ? 'Within noise' : '');
}
