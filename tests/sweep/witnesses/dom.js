// The witness in a page or in Thunderbird's windows. It reads elements and their events: see ../report.py.

const KINDS = Object.entries({
  item: 'menuitem, menu[label], [role^=menuitem], .dropdown-item',
  tab: 'tab, [role=tab]',
  combo: 'select, menulist, [role=combobox]',
  number: 'input[type=number], input[type=range], [role=slider], [role=spinbutton]',
  button: `button, toolbarbutton, a[href], summary, checkbox, radio, input[type=checkbox], input[type=radio],
    [role=button], [role=checkbox], [role=radio], [role=switch]`,
  field: 'input, textarea',
  row: 'richlistitem, tr[is], li[is], [role=option], [role=treeitem]',
  window: 'menupopup, panel, dialog, [role=dialog]',
});
const CHECKABLE = 'checkbox, radio, menuitem[type=checkbox], menuitem[type=radio]';
const NAMING = ['label', 'aria-label', 'title', 'placeholder', 'tooltiptext'];

const ids = new WeakMap();
const held = new Map();
const events = [];
let lastId = 0;

function idOf(element) {
  if (!ids.has(element)) ids.set(element, String(++lastId));
  return ids.get(element);
}

const shadowOf = (node) => node.openOrClosedShadowRoot ?? node.shadowRoot;
const kindOf = (element) => KINDS.find(([, selector]) => element.matches(selector))?.[0];

// As it is drawn: through slots and shadow roots, but not into the browser's own controls.
function childrenOf(node) {
  if (node.matches?.('input, textarea, select')) return [];
  const assigned = node.assignedNodes?.() ?? [];
  return assigned.length ? assigned : [...(shadowOf(node) ?? node).childNodes];
}

function ancestry(node) {
  const line = [];
  for (; node; node = node.openOrClosedAssignedSlot ?? node.assignedSlot ?? node.parentNode ?? node.host) {
    if (node.nodeType === 1) line.push(node);
    if (node.matches?.('menupopup, panel')) break;
  }
  return line;
}

const descendants = (node) =>
  childrenOf(node).flatMap((child) => (child.nodeType === 1 ? [child, ...descendants(child)] : []));
const textOf = (node) => (node.nodeType === 3 ? node.data : childrenOf(node).map(textOf).join(''));
const componentOf = (element) => ancestry(element).find((node) => node.hasAttribute('data-holds'));

function note(type, name, target) {
  const line = ancestry(target);
  // A label, or the rest of a component such as a slider's rail, stands for its control.
  const labelled = line.map((node) => node.localName === 'label' && node.control);
  const component = componentOf(target);
  const isMain = (node) => /combo|number|field/.test(kindOf(node)) || node.matches('input, [role=switch]');
  const main = component && descendants(component).filter(isMain);
  const path = [...line, ...labelled, ...(main ?? [])].filter(Boolean).map(idOf);
  const row = line.find((node) => node.matches('[role=option]'));
  events.push({ type, name, receiver: target.localName ?? '', path, option: row && textOf(row).trim() });
}

function namesOf(element, kind) {
  const references = element.getAttribute('aria-labelledby')?.split(' ') ?? [];
  const labels = references.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
  const own = /combo|number|field|window/.test(kind) || element.hasAttribute('label') ? [] : [element];
  const texts = [...own, ...(element.labels ?? []), ...labels].map(textOf);
  const names = [...texts, ...NAMING.map((name) => element.getAttribute(name))];
  names.push(componentOf(element)?.getAttribute('data-holds'));
  return names.map((name) => name?.replace(/\s+/g, ' ').trim()).filter(Boolean);
}

function stateOf(element, kind) {
  const flag = (name) => (element.hasAttribute(name) ? element.getAttribute(name) === 'true' : undefined);
  const state = {
    checked: flag('aria-checked') ?? flag('aria-pressed'),
    selected: flag('aria-selected'),
    expanded: flag('aria-expanded'),
    focused: element.matches(':focus'),
  };
  if (element.matches('input[type=checkbox], input[type=radio]')) state.checked = element.checked;
  else if (element.matches(CHECKABLE))
    state.checked = element.matches(':is([checked], radio[selected]):not([checked=false])');
  else if (element.matches('textarea, input:not([type=range])')) {
    state.text = element.value;
    state.read_only = element.readOnly;
    state.caret = [element.selectionStart ?? 0, element.selectionEnd ?? 0];
  }
  if (element.matches('menu, menulist, [type=menu]')) state.expanded = element.open;
  if (element.matches('summary')) state.expanded = element.parentNode.open;
  if (element.matches('tab, richlistitem')) state.selected = element.selected;
  if (element.matches('select, menulist')) {
    state.options = [...element.querySelectorAll('option, menuitem')]
      .map((option) => option.label)
      .slice(0, 12);
    state.value = element.selectedOptions?.[0]?.label ?? element.label;
  }
  const component = componentOf(element);
  const value = held.get(component?.getAttribute('data-holds'));
  if (typeof value === 'boolean') state.checked = value;
  else if (value !== undefined && /combo|number|field/.test(kind)) state.value = String(value ?? '');
  if (kind === 'combo' && component) state.options = component.getAttribute('data-options').split(',');
  if (kind === 'number') {
    const limit = (name) => Number(element.getAttribute(name) ?? element.getAttribute(`aria-value${name}`));
    state.limits = [limit('min'), limit('max') || 100];
  }
  return state;
}

// From the document down, since in Firefox a shadow root ignores what covers it from outside.
function topmostIn(root, x, y) {
  const top = root.elementFromPoint(x, y);
  const hasOwnTree = top && top !== root.host && top.getRootNode() === root && shadowOf(top);
  return (hasOwnTree && topmostIn(shadowOf(top), x, y)) || top;
}

// Whether a press at its middle would reach it, its label or its component.
function isReachable(element, box) {
  const popup = element.closest('menupopup, panel');
  if (popup) return popup.state === 'open';
  const page = element.ownerDocument;
  const frame = page.defaultView.browsingContext?.topChromeWindow.document ?? page;
  const popups = [page, frame].flatMap((root) => [...root.querySelectorAll('menupopup, panel')]);
  if (popups.some((each) => each.state === 'open')) return false;
  const top = topmostIn(page, box.x + box.width / 2, box.y + box.height / 2);
  const own = [element, element.getRootNode().host, componentOf(element), ...(element.labels ?? [])];
  return ancestry(top).some((node) => own.includes(node));
}

function describe(element, kind, shown) {
  const view = element.ownerDocument.defaultView;
  const border = (view.outerWidth - view.innerWidth) / 2;
  const left = view.mozInnerScreenX ?? view.screenX + border;
  const top = view.mozInnerScreenY ?? view.screenY + view.outerHeight - view.innerHeight - border;
  const box = element.getBoundingClientRect();
  const enabled = !element.matches(':disabled, [disabled], [aria-disabled=true]');
  return {
    id: idOf(element),
    type: element.localName,
    kind,
    names: namesOf(element, kind),
    box: [left + box.x, top + box.y, box.width, box.height].map(Math.round),
    shown,
    usable: shown && enabled && kind !== 'text' && isReachable(element, box),
    ambient: ancestry(element).some((node) => node.hasAttribute('data-ambient')),
    ...stateOf(element, kind),
  };
}

function widgetsIn(node, open) {
  return childrenOf(node).flatMap((element) => {
    if (element.nodeType !== 1 || element.matches('tooltip, [role=tooltip], style, script')) return [];
    const inOpen = open && (!element.matches('menupopup, panel') || element.state === 'open');
    const hasText = childrenOf(element).some((child) => child.nodeType === 3 && child.data.trim());
    const kind = kindOf(element) ?? (hasText ? 'text' : undefined);
    const shown = kind && inOpen && element.checkVisibility({ visibilityProperty: true });
    // A menu has closed by the time that its item's state is asked for.
    const own =
      shown || (ids.has(element) && element.matches(CHECKABLE)) ? [describe(element, kind, shown)] : [];
    const framed = inOpen && element.contentDocument && element.checkVisibility({ visibilityProperty: true });
    return [...own, ...widgetsIn(framed ? element.contentDocument : element, inOpen)];
  });
}

export function listen(view, signals = []) {
  const targetOf = (event) => event.composedTarget ?? event.composedPath()[0];
  const on = (type, handler) => view.addEventListener(type, (event) => handler(event, targetOf(event)), true);
  on('pointerdown', (_, target) => note('press', '', target));
  on('keydown', ({ key }, target) => {
    if (!/^(Shift|Control|Alt|AltGraph|Meta)$/.test(key)) note('key', key, target);
  });
  for (const type of signals) on(type, (_, target) => note('signal', type, target));
}

// Each request carries a report, and is answered when the next one is wanted.
export async function serve(address, documents) {
  for (let body = ''; ;) {
    await fetch(address, { method: 'POST', body });
    const widgets = documents().flatMap((root) => widgetsIn(root, true));
    body = JSON.stringify({ widgets, events: events.splice(0) });
  }
}

// A page calls this from each of its handlers.
export function handled(name) {
  const component = document.querySelector(`[data-holds="${name}"]`);
  note('signal', name, component ?? window.event.composedPath()[0]);
}

// A page calls this with the value in its own model, which a field need not be showing.
export function hold(name, value) {
  held.set(name, value);
}
