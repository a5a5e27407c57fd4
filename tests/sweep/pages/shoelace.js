import '@shoelace-style/shoelace';
import '@shoelace-style/shoelace/dist/themes/light.css';
import { BUTTONS, COUNTRIES, OFFERS, SLIDE_MS } from './common.js';
import { each, held, mount } from './markup.js';

const button = (name) => `<sl-button data-run="${name}">${name}</sl-button>`;
const labelled = (tag, name, more = '', inner = '') =>
  held(name, `<sl-${tag} label="${name}" data-model="${name}" ${more}>${inner}</sl-${tag}>`);
const tick = (tag, name) => held(name, `<sl-${tag} data-model="${name}">${name}</sl-${tag}>`);

mount(
  `<div>${each(Object.keys(BUTTONS), button)}</div>
  <div>
    <sl-dropdown>
      <sl-button slot="trigger" caret>More</sl-button>
      <sl-menu>${each(['Duplicate', 'Rename'], (item) => `<sl-menu-item data-run="${item}">${item}</sl-menu-item>`)}</sl-menu>
    </sl-dropdown>
    <sl-button onclick="document.querySelector('sl-dialog').show()">Return goods</sl-button>
  </div>
  <sl-carousel data-ambient autoplay loop autoplay-interval="${SLIDE_MS}" style="--aspect-ratio: 6">
    ${each(OFFERS, (offer) => `<sl-carousel-item>${button(offer)}</sl-carousel-item>`)}
  </sl-carousel>
  ${each(['Name', 'Voucher', 'Phone'], (name) => labelled('input', name))}
  ${labelled('textarea', 'Notes', 'rows="2"')}
  ${labelled('input', 'Quantity', 'type="number" min="1" max="10"')}
  ${labelled(
    'select',
    'Country',
    '',
    each(COUNTRIES, (name) => `<sl-option value="${name}">${name}</sl-option>`),
  )}
  ${tick('checkbox', 'Newsletter')}${tick('checkbox', 'Insurance')}${tick('switch', 'Express')}
  ${labelled('range', 'Volume', 'step="5"')}
  <sl-radio-group label="Size" value="Small">
    ${each(['Small', 'Large'], (size) => `<sl-radio value="${size}" data-run="${size}">${size}</sl-radio>`)}
  </sl-radio-group>
  <sl-tab-group>
    ${each(['Details', 'Reviews'], (tab) => `<sl-tab slot="nav" panel="${tab}">${tab}</sl-tab><sl-tab-panel name="${tab}">About ${tab}</sl-tab-panel>`)}
  </sl-tab-group>
  <sl-details summary="Shipping">Three days by road.</sl-details>
  <sl-dialog label="Return">${labelled('input', 'Reason')}</sl-dialog>`,
  { edit: 'sl-input', commit: 'sl-change' },
);
