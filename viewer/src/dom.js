// Builds elements. Strings only ever become text, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | undefined | ((event: any) => unknown)} Attribute */
/** @typedef {{element: HTMLElement, update: () => void}} View */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, Attribute>} attributes a string is the class
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/** @param {HTMLElement} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/** @param {Child} label @param {() => unknown} onclick @param {Record<string, Attribute>} more */
export function button(label, onclick, more = {}) {
  return h("button", { type: "button", onclick, ...more }, label);
}

/** @param {HTMLElement} control @param {boolean} isPressed */
export function press(control, isPressed) {
  control.setAttribute("aria-pressed", String(isPressed));
}

/** @param {number} share @param {string} colour the name of a CSS variable */
export function bar(share, colour = "accent") {
  const width = 100 * Math.min(1, Math.abs(share) || 0);
  return h("span", "bar", h("span", { style: `width:${width}%;background:var(--${colour})` }));
}

/** @param {string} colour */
export function swatch(colour) {
  return h("span", { class: `swatch ${colour}`, style: `background-color:var(--${colour})` });
}

const canvasFont = `12px ${getComputedStyle(document.body).fontFamily}`;

/** Sizes a canvas for the screen and clears it.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function surface(canvas, width, height) {
  const scale = devicePixelRatio;
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  context.font = canvasFont;
  context.textBaseline = "middle";
  return context;
}

/** Drops the outermost namespace or class. @param {string} name */
export const unqualified = (name) => name.replace(/^\w+:{2,3}(?=[^:])/, "");

/** Writes as much as fits.
 * @param {CanvasRenderingContext2D} context @param {string} text
 * @param {number} x @param {number} y @param {number} width */
export function writeWithin(context, text, x, y, width) {
  let whole = context.measureText(text).width;
  while (whole > width && unqualified(text) !== text)
    whole = context.measureText((text = unqualified(text))).width;
  const kept = whole <= width ? text.length : Math.floor((text.length * width) / whole) - 2;
  if (kept === text.length) context.fillText(text, x, y);
  else if (kept >= 3) context.fillText(`${text.slice(0, kept)}…`, x, y, width);
}

const tip = h("div", { class: "tip", role: "tooltip", hidden: "" });

export function hideTip() {
  tip.hidden = true;
}

/** @param {HTMLElement} element @param {(x: number, y: number) => Child[] | undefined} describe */
export function addTip(element, describe) {
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("pointermove", (event) => {
    const lines = event.buttons ? undefined : describe(event.offsetX, event.offsetY);
    tip.hidden = !lines;
    if (!lines) return;
    fill(
      tip,
      lines.map((line) => line && h("div", {}, line)),
    );
    document.body.append(tip);
    const isLow = event.clientY + tip.offsetHeight + 24 > innerHeight;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${event.clientY + (isLow ? -tip.offsetHeight - 10 : 16)}px`;
  });
}

/** @param {HTMLElement} element @param {Record<string, () => unknown>} actions by key */
export function addKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const target = event.target;
    const isTyped = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    if (isTyped || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.defaultPrevented || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}
