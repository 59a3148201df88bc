// The files beside the problem. Each is a model's data, until the user makes a problem of it.

import { find, html } from "./dom.js";

const list = find("tables", HTMLElement);

/** @type {Map<string, {file: File, dataName: string, row: HTMLElement}>} */
const beside = new Map();

/** @typedef {(file: File, purpose: string, amount: string) => void} OnUse */

/** @param {File} file */
export async function encode(file) {
  const url = await readWith(file, (reader) => reader.readAsDataURL(file));
  return { name: file.name, base64: url.split(",")[1] || "" };
}

/** @param {File} file */
export async function textOf(file) {
  const text = await readWith(file, (reader) => reader.readAsText(file));
  if (text.includes("\ufffd")) throw new Error(`${file.name} is not UTF-8 text`);
  return text;
}

/**
 * @param {File} file
 * @param {(reader: FileReader) => void} start
 * @returns {Promise<string>}
 */
function readWith(file, start) {
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; if it has changed, open it again`));
    start(reader);
  });
}

export function data() {
  const entries = [...beside.values()];
  return Promise.all(entries.map(async ({ file, dataName }) => ({ name: dataName, file: await encode(file) })));
}

/** @param {string} fileName */
export function remove(fileName) {
  const entry = beside.get(fileName);
  if (entry) entry.row.remove();
  beside.delete(fileName);
}

export function removeAll() {
  [...beside.keys()].forEach(remove);
}

/**
 * @param {File} file
 * @param {OnUse} onUse
 * @param {() => void} onRemove
 */
export function add(file, onUse, onRemove) {
  remove(file.name);
  // JSON and TOML name their own data, and a browser numbers what it downloads twice.
  const stem = /\.(json|toml)$/i.test(file.name) ? "" : file.name.replace(/( \(\d+\))?\.\w+$/, "");
  const purpose = html("select", { "aria-label": `Use of ${file.name}` }, [
    html("option", { value: "data" }, ["Data named"]),
    html("option", { value: "capacity" }, ["Fill a knapsack of"]),
    html("option", { value: "target" }, ["Find rows that total"]),
    html("option", { value: "problem" }, ["Open as problem"]),
  ]);
  const detail = html("input", { "aria-label": `Name or amount for ${file.name}`, value: stem });
  const removal = html("button", { type: "button", "aria-label": `Remove ${file.name}` }, ["×"]);
  const form = html("form", {}, [purpose, detail, html("button", {}, ["Use"]), removal]);
  const entry = { file, dataName: stem, row: html("li", {}, [html("b", {}, [file.name]), form]) };
  purpose.addEventListener("change", () => {
    detail.value = purpose.value === "data" ? entry.dataName : "";
    detail.required = purpose.value !== "data";
    detail.disabled = purpose.value === "problem";
  });
  detail.addEventListener("input", () => {
    if (purpose.value === "data") entry.dataName = detail.value;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onUse(file, purpose.value, detail.value);
  });
  removal.addEventListener("click", () => {
    remove(file.name);
    onRemove();
  });
  beside.set(file.name, entry);
  list.append(entry.row);
}
