// What every page has besides its library's controls, and the rules of its fields.
import { handled, hold, listen, serve } from '../witnesses/dom.js';

export const COUNTRIES = ['Chile', 'Kenya', 'Korea', 'Norway'];
export const OFFERS = ['Lamps', 'Chairs', 'Rugs'];
export const SLIDE_MS = 2500;

export const START = {
  Name: 'Kim',
  Voucher: '',
  Phone: '',
  Notes: '',
  Reason: '',
  Quantity: 2,
  Volume: 50,
  Country: 'Kenya',
  Newsletter: false,
  Insurance: true,
  Express: false,
};

// The app keeps something other than what it is given, as real forms do.
const RULES = {
  Voucher: (text) => text.toUpperCase().slice(0, 6),
  Phone: (text) => text.replace(/\D/g, ''),
  Quantity: (number) => Math.min(10, Math.max(1, Number(number))),
  Insurance: () => true,
};

export function keep(name, given) {
  const value = RULES[name] ? RULES[name](given) : given;
  hold(name, value);
  handled(name);
  return value;
}

let reports = 0;

function show(text) {
  document.querySelector('#status').textContent = `${text} (${++reports})`;
}

export function announce(text) {
  handled(text);
  show(text);
}

// Archive is dead, Sync does nothing that shows, and Recount is slow to show it.
export const BUTTONS = {
  Reserve: () => announce('Reserved'),
  Archive: undefined,
  Sync: () => handled('Sync'),
  Recount() {
    handled('Recount');
    setTimeout(() => show('Counted'), 1500);
  },
};

export function start() {
  for (const [name, value] of Object.entries(START)) hold(name, value);
  let visitors = 100;
  setInterval(() => (document.querySelector('#ticker').textContent = `${++visitors} visitors`), 700);
  listen(window);
  serve('/witness', () => [document]);
}
