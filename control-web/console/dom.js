// Builds the page. Text only ever goes into text nodes, so no label can become markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** Characters that draw nothing, or that reorder the text around them. */
const HIDDEN = /(?![\n\t\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u115f\u1160\u3164\uffa0]/gu;

/** @param {Child[]} children */
const present = (children) => children.filter((child) => typeof child === 'string' || child instanceof Node);

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes A function is a listener, as in `onclick`.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== null && value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export const h = (tag, attributes = {}, ...children) =>
  furnish(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  furnish(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {string} text */
export const spelledOut = (text) =>
  text.replace(
    HIDDEN,
    (hidden) => `<U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`,
  );

/**
 * An app's or a client's text, which cannot hide anything or reorder its neighbours.
 * @param {string} text
 * @param {number} [limit] In characters.
 */
export function foreign(text, limit = Infinity) {
  const characters = [...text];
  return h('bdi', {}, spelledOut(characters.slice(0, limit).join('')), characters.length > limit && '…');
}

/**
 * @param {Element} container
 * @param {...Child} children
 */
export function fill(container, ...children) {
  // The keyboard's place survives in the control with the same key.
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  container.replaceChildren(...present(children));
  if (!focused || focused === document.activeElement) return;
  const key = focused.getAttribute('data-key');
  const successor = [...container.querySelectorAll('[data-key]')].find(
    (it) => it.getAttribute('data-key') === key,
  );
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/**
 * Makes a function that fills the container only when its data has changed.
 * @template T
 * @param {Element} container
 * @param {(data: T) => Child[]} build
 * @returns {(data: T) => void}
 */
export function showing(container, build) {
  let shown = '';
  return (data) => {
    if (JSON.stringify([data]) === shown) return;
    shown = JSON.stringify([data]);
    fill(container, ...build(data));
  };
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control) => h('label', { class: 'field' }, h('span', {}, label), control);

/** @param {string[][]} choices Each a value and its name. */
export const options = (choices) => choices.map(([value, name]) => h('option', { value }, name));

/** @param {[string, Child][]} rows Those without a value are left out. */
export const facts = (rows) =>
  h(
    'dl',
    { class: 'facts' },
    ...rows.flatMap(([name, value]) => (value ? [h('dt', {}, name), h('dd', {}, value)] : [])),
  );
