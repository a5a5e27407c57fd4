// Keeps the keyboard's place, and keeps one press from counting twice.

/** @param {Element} element */
const isUsable = (element) => element.checkVisibility() && !element.matches(':disabled');

/**
 * Gives the focus to the element, or else to the nearest thing around it that is still there.
 * @param {Element[]} lineage The element, and then its ancestors.
 */
export function focusNearest(lineage) {
  const nearest = lineage.find(isUsable);
  if (!(nearest instanceof HTMLElement)) return;
  if (nearest.tabIndex < 0 && !nearest.hasAttribute('tabindex')) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

/**
 * @param {Element | null} element
 * @returns {Element[]} It, and then its ancestors below the body.
 */
export const lineageOf = (element) =>
  element && element !== document.body ? [element, ...lineageOf(element.parentElement)] : [];

/** Whether keys are going into something, from which the focus must not be taken. */
export const isTyping = () => document.activeElement?.matches('input, textarea, select, canvas') ?? false;

/**
 * When the focused control is disabled, hidden or removed, the focus waits around it, and returns if it
 * does. It never goes to a neighbour, which a second Enter would press.
 */
export function keepFocus() {
  /** @type {Element[]} */
  let lineage = [];
  /** @type {Element | null} */
  let waitingAt = null;
  let isMoving = false;

  function notePlace() {
    const now = lineageOf(document.activeElement);
    if (isMoving || !now[0] || now[0] === waitingAt || !isUsable(now[0])) return;
    [lineage, waitingAt] = [now, null];
  }

  function restorePlace() {
    // A window that is not in front gets no focus events.
    notePlace();
    const [control] = lineage;
    if (!control || (isUsable(control) && !waitingAt)) return;
    isMoving = true;
    focusNearest(lineage);
    isMoving = false;
    waitingAt = document.activeElement === control ? null : document.activeElement;
  }

  addEventListener('focusin', notePlace);
  const changes = { subtree: true, childList: true, attributeFilter: ['disabled', 'hidden'] };
  new MutationObserver(restorePlace).observe(document.body, changes);
}

/** A press can put another control in its place, which a double-click or a held key must not press too. */
export function ignoreRepeats() {
  /** @param {Event} event */
  function swallow(event) {
    event.preventDefault();
    event.stopPropagation();
  }
  /** @type {(event: Event, selector: string) => boolean} */
  const isOn = ({ target }, selector) => target instanceof Element && target.closest(selector) !== null;
  addEventListener('click', (event) => event.detail > 1 && !isOn(event, '.stop') && swallow(event), true);
  addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && isOn(event, 'button, a, input') && swallow(event),
    true,
  );
}
