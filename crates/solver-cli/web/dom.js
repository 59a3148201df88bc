// Builds elements. A string always becomes a text node, so users' text stays text.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page has no ${type.name} called ${id}`);
}

/** @param {string} text */
export function placeholder(text) {
  return html("p", { class: "empty" }, [text]);
}

/** @param {bigint | string | number} count */
export function figure(count) {
  const digits = String(count);
  if (digits.length <= 18) return BigInt(digits).toLocaleString("en");
  return `about ${digits[0]}.${digits.slice(1, 4)}e${digits.length - 1}`;
}

/** @param {bigint | string | number} count */
export function solutions(count) {
  return `${figure(count)} ${String(count) === "1" ? "solution" : "solutions"}`;
}

/**
 * A button that is disabled loses the focus, which then goes to `heir`.
 * @param {HTMLButtonElement} button
 * @param {boolean} isDisabled
 * @param {HTMLElement} heir
 */
export function setDisabled(button, isDisabled, heir) {
  if (isDisabled && document.activeElement === button) heir.focus();
  button.disabled = isDisabled;
}
