import 'bootstrap';
import 'bootstrap/dist/css/bootstrap.css';
import { BUTTONS, COUNTRIES, OFFERS, SLIDE_MS } from './common.js';
import { each, held, mount } from './markup.js';

const button = (name, more = `data-run="${name}"`) =>
  `<button class="btn btn-light" ${more}>${name}</button>`;
const bound = (name) => `id="${name}" data-model="${name}"`;
const labelled = (name, control) =>
  held(name, `<label class="form-label" for="${name}">${name}</label>${control}`);
const field = (name, more = '') => labelled(name, `<input class="form-control" ${bound(name)} ${more}>`);
const choice = (name, input, style = '') =>
  `<div class="form-check ${style}"><input class="form-check-input" ${input}>
    <label class="form-check-label" for="${name}">${name}</label></div>`;
const tick = (name) => held(name, choice(name, `type="checkbox" ${bound(name)}`));
const first = (index) => (index ? '' : 'active');

mount(
  `<div>${each(Object.keys(BUTTONS), (name) => button(name))}</div>
  <div class="dropdown">
    ${button('More', 'data-bs-toggle="dropdown" aria-expanded="false"')}
    <div class="dropdown-menu">
      ${each(['Duplicate', 'Rename'], (item) => `<button class="dropdown-item" data-run="${item}">${item}</button>`)}
    </div>
    ${button('Return goods', 'data-bs-toggle="modal" data-bs-target=".modal"')}
  </div>
  <div data-ambient class="carousel slide" data-bs-ride="carousel" data-bs-interval="${SLIDE_MS}">
    <div class="carousel-inner">
      ${each(OFFERS, (offer, index) => `<div class="carousel-item ${first(index)}">${button(offer)}</div>`)}
    </div>
  </div>
  ${each(['Name', 'Voucher', 'Phone'], (name) => field(name))}
  ${labelled('Notes', `<textarea class="form-control" ${bound('Notes')}></textarea>`)}
  ${field('Quantity', 'type="number" min="1" max="10"')}
  ${labelled('Country', `<select class="form-select" ${bound('Country')}>${each(COUNTRIES, (name) => `<option>${name}`)}</select>`)}
  ${each(['Newsletter', 'Insurance'], tick)}
  ${held('Express', choice('Express', `type="checkbox" role="switch" ${bound('Express')}`, 'form-switch'))}
  ${labelled('Volume', `<input type="range" class="form-range" step="5" ${bound('Volume')}>`)}
  <div>${each(['Small', 'Large'], (size) => choice(size, `type="radio" name="size" id="${size}" data-run="${size}"`))}</div>
  <div class="nav nav-tabs" role="tablist">
    ${each(['Details', 'Reviews'], (tab, index) => `<button class="nav-link ${first(index)}" data-bs-toggle="tab">${tab}</button>`)}
  </div>
  <div class="accordion">
    <button class="accordion-button collapsed" data-bs-toggle="collapse" data-bs-target="#shipping"
      aria-expanded="false">Shipping</button>
    <div id="shipping" class="collapse">Three days by road.</div>
  </div>
  <div class="modal fade" tabindex="-1"><div class="modal-dialog"><div class="modal-content p-3">
    ${field('Reason')}${button('Done', 'data-bs-dismiss="modal"')}
  </div></div></div>`,
  { edit: 'input', commit: 'change' },
);
