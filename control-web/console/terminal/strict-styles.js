// xterm.js writes `<style>` elements and `style` attributes, which the content security policy refuses.
// This sends both through the CSS object model, which only the page's own scripts can reach.

const createElement = document.createElement.bind(document);

/**
 * Its `documentOverride` option misses the scroll bar and the rows, so this changes the document itself.
 * @returns {() => void} Undoes that, and takes the terminal's styles off the page.
 */
export function divertStyles() {
  /** @type {CSSStyleSheet[]} */
  const sheets = [];

  function standInForStyle() {
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    return Object.defineProperty(createElement('template'), 'textContent', {
      set(rules) {
        sheet.replaceSync(rules);
      },
    });
  }

  /** @param {string} tag */
  function create(tag) {
    if (tag === 'style') return standInForStyle();
    const element = createElement(tag);
    if (tag === 'span') element.setAttribute = setAttribute;
    return element;
  }

  Reflect.set(document, 'createElement', create);
  return () => {
    Reflect.deleteProperty(document, 'createElement');
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((it) => !sheets.includes(it));
  };
}

/**
 * @this {HTMLElement}
 * @param {string} name
 * @param {string} value
 */
function setAttribute(name, value) {
  if (name === 'style') this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}
