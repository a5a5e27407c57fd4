// A window's picture with boxes on it, all in screen pixels.

import { call, problemOf } from './api.js';
import { svg } from './dom.js';

/** How much of a window shows around a control. */
const CLOSE_UP = { width: 560, height: 380 };

/**
 * Where there can be no picture, the scene alone, and why.
 * @param {string} window_id
 * @param {string | null} [desktop]
 * @returns {Promise<Picture & { problem?: Problem }>}
 */
export async function loadPicture(window_id, desktop = null) {
  const query = { window_id, desktop };
  try {
    return await call('GET /api/console/picture', { query });
  } catch (error) {
    const problem = problemOf(error);
    if (problem.reason !== 'unsupported') throw error;
    const scene = await call('GET /api/automation/scene', { query });
    return { png: null, bounds: scene.focus.bounds, blanked: [], scene, problem };
  }
}

/**
 * The part of `whole` around `target`.
 * @param {Rect} whole
 * @param {Rect} target
 * @returns {Rect}
 */
export function closeUp(whole, target) {
  /** @type {(start: 'x' | 'y', size: 'width' | 'height') => [number, number]} */
  const along = (start, size) => {
    const length = Math.min(whole[size], Math.max(CLOSE_UP[size], target[size] + 80));
    const centred = target[start] + (target[size] - length) / 2;
    return [Math.max(whole[start], Math.min(centred, whole[start] + whole[size] - length)), length];
  };
  const [[x, width], [y, height]] = [along('x', 'width'), along('y', 'height')];
  return { x, y, width, height };
}

/**
 * @param {Picture} picture
 * @param {string} description
 * @param {Rect} part
 * @param {SVGElement[]} marks
 */
export function drawPicture({ png, bounds }, description, part, ...marks) {
  const ground = png
    ? svg('image', { href: `data:image/png;base64,${png}`, ...bounds })
    : svg('rect', { class: 'ground', ...bounds });
  const viewBox = [part.x, part.y, part.width, part.height].join(' ');
  // The inner one cuts off what lies outside the part; the outer one fits that to the page.
  const clipped = svg('svg', { viewBox, ...part }, ground, ...marks);
  return svg('svg', { class: 'picture', role: 'img', 'aria-label': description, viewBox }, clipped);
}

/**
 * An outline in the overlay's colours.
 * @param {Rect} box
 * @param {'candidate' | 'chosen' | 'risky'} tone
 * @param {Rect} part What is in view, which the number is sized for and kept within.
 * @param {number} [number]
 */
export function outline(box, tone, part, number) {
  const side = Math.max(18, part.width / 32);
  const x = Math.min(box.x + box.width + 2, part.x + part.width - side);
  const y = Math.max(box.y - 2, part.y);
  return svg(
    'g',
    { class: `outline ${tone}` },
    svg('rect', { class: 'edge', ...box }),
    svg('rect', { class: 'band', ...box }),
    number !== undefined && svg('rect', { class: 'tag', x, y, width: side, height: side }),
    number !== undefined &&
      svg('text', { x: x + side / 2, y: y + side / 2, 'font-size': side * 0.7 }, String(number)),
  );
}
