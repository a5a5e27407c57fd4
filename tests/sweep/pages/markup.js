// What the two pages without a framework share.
import { BUTTONS, COUNTRIES, START, announce, keep, start } from './common.js';

export const each = (items, write) => items.map(write).join('');

export const held = (name, markup) => `<div data-holds="${name}" data-options="${COUNTRIES}">${markup}</div>`;

// Text fields tell the model at each edit, and the others when they commit.
export function mount(markup, { edit, commit }) {
  document.querySelector('main').innerHTML = markup;
  for (const control of document.querySelectorAll('[data-model]')) {
    const name = control.dataset.model;
    const property = typeof START[name] === 'boolean' ? 'checked' : 'value';
    control[property] = START[name];
    const isText = typeof START[name] === 'string' && name !== 'Country';
    control.addEventListener(isText ? edit : commit, () => {
      const kept = keep(name, control[property]);
      if (kept !== control[property]) control[property] = kept;
    });
  }
  for (const button of document.querySelectorAll('[data-run]')) {
    const name = button.dataset.run;
    button.onclick = name in BUTTONS ? BUTTONS[name] : () => announce(name);
  }
  start();
}
