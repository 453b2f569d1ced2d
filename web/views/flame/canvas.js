// Draws the flame graph, root at the top. Only the rows in view and the frames wide enough to see
// are laid out, so drawing costs the same for any size of profile.
import { byId, freshCanvas, themed } from '../../base/dom.js';
import { printable } from '../../base/format.js';
import { nameForms } from '../names.js';
import { frameColours } from './colours.js';

/**
 * @typedef {import('../../model/tree.js').Branch} Branch
 * @typedef {{branch: Branch, x: number, width: number}} Box
 *
 * @typedef {object} Picture
 * @property {import('../../model/scene.js').Scene} scene
 * @property {Branch} zoomed
 * @property {Branch | undefined} cursor
 * @property {(branch: Branch) => bigint} sizeOf
 */

export const FRAME_HEIGHT = 19;
const NARROWEST_FRAME = 0.4;
const NARROWEST_LABEL = 30;

/** @type {(scene: Picture['scene'], branch: Branch) => import('../../model/data.js').FunctionInfo} */
export const infoOf = ({ profile }, { fn }) => profile.functions[fn] ?? { name: 'all' };

/** @type {(brush: CanvasRenderingContext2D, text: string, width: number) => string} */
function fitted(brush, text, width) {
  let length = Math.min(text.length, Math.ceil(width / 3));
  for (let shown = text.slice(0, length); length > 0; shown = `${text.slice(0, length)}…`) {
    const needed = brush.measureText(shown).width;
    if (needed <= width) return shown;
    length = Math.min(length - 1, Math.floor((length * width) / needed));
  }
  return '';
}

/** @type {(picture: Picture, width: number, firstRow: number, lastRow: number) => Box[]} */
function layOut({ zoomed, sizeOf, cursor }, width, firstRow, lastRow) {
  const boxes = zoomed.lineage().map((branch) => ({ branch, x: 0, width }));
  const scale = width / Number(sizeOf(zoomed));
  const chosen = new Set(cursor?.lineage());
  for (let next = boxes.length - 1; next < boxes.length; next++) {
    let { branch, x } = boxes[next];
    if (branch.depth >= lastRow) break;
    for (const child of branch.children) {
      const size = Number(sizeOf(child)) * scale;
      if (size >= NARROWEST_FRAME || chosen.has(child))
        boxes.push({ branch: child, x, width: size });
      x += size;
    }
  }
  return boxes.filter(({ branch }) => branch.depth >= firstRow && branch.depth <= lastRow);
}

/**
 * Gives the boxes that are in view.
 * @param {Picture} picture
 */
export function drawFlames(picture) {
  const { scene, zoomed, cursor } = picture;
  const { scrollTop: top, clientHeight } = byId('flame');
  byId('flame-canvas').style.height = `${clientHeight}px`;
  const { brush, width, height } = freshCanvas(byId('flame-canvas'));
  if (!width) return [];
  const boxes = layOut(picture, width, top / FRAME_HEIGHT - 1, (top + height) / FRAME_HEIGHT);
  const colourOf = frameColours(scene);
  for (const { branch, x, width } of boxes) {
    const y = branch.depth * FRAME_HEIGHT - top;
    const { fill, ink } = colourOf(branch, branch.depth < zoomed.depth);
    brush.fillStyle = fill;
    brush.fillRect(x, y, width > 2 ? width - 1 : width, FRAME_HEIGHT - 1);
    if (width < NARROWEST_LABEL) continue;
    brush.fillStyle = ink;
    const forms = nameForms(infoOf(scene, branch)).map(printable);
    const label =
      forms.find((form) => brush.measureText(form).width <= width - 8) ??
      fitted(brush, forms[3], width - 8);
    brush.fillText(label, x + 4, y + FRAME_HEIGHT / 2);
  }
  brush.strokeStyle = themed('frame-outline');
  for (const { branch, x, width } of boxes) {
    if (branch !== cursor && (branch.fn !== scene.fn || !branch.parent || width <= 4)) continue;
    const line = (brush.lineWidth = branch === cursor ? 2 : 1);
    const y = branch.depth * FRAME_HEIGHT - top;
    const inner = Math.max(width - 1 - line, 1);
    brush.strokeRect(x + line / 2, y + line / 2, inner, FRAME_HEIGHT - 1 - line);
  }
  return boxes;
}
