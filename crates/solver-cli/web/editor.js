// The problem as the user gives it: a text, and any tables. Errors point into that text.

import { Refusal, ask } from "./api.js";
import { find, html } from "./dom.js";

const LINE_HEIGHT = 20;
const IS_TABLE = /\.(csv|tsv|xlsx|xls|ods)$/i;

const name = find("name", HTMLElement);
const text = find("text", HTMLTextAreaElement);
const gutter = find("gutter", HTMLElement);
const tableList = find("tables", HTMLElement);
const notes = find("notes", HTMLElement);
const errorBox = find("error", HTMLElement);

/**
 * The tables that are a model's data, by their files' names.
 * @type {Map<string, File>}
 */
const tables = new Map();
/**
 * The problem that was read last.
 * @type {Problem}
 */
let latest = {};
/**
 * What was said of the table that the text was made from.
 * @type {string[]}
 */
let conversionNotes = [];

/** It sends `change` when the problem has, and `open` when that is a new one, ready to run. */
export const events = new EventTarget();

/** @param {number} faultyLine From 1, or 0 for none. */
function numberLines(faultyLine = 0) {
  const numbers = text.value.split("\n").map((_, index) => `${index + 1}\n`);
  const mark = faultyLine ? html("mark", {}, [numbers[faultyLine - 1] || ""]) : "";
  const before = numbers.slice(0, Math.max(faultyLine - 1, 0)).join("");
  gutter.replaceChildren(before, mark, numbers.slice(faultyLine).join(""));
  gutter.scrollTop = text.scrollTop;
}

export function clearError() {
  errorBox.hidden = true;
  numberLines();
}

/** @param {"change" | "open"} type */
function announce(type) {
  clearError();
  events.dispatchEvent(new Event(type));
}

text.addEventListener("input", () => announce("change"));
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));

/**
 * @param {string} fileName
 * @param {string} contents
 */
export function open(fileName, contents) {
  name.textContent = fileName;
  text.value = contents;
  text.scrollTop = 0;
  tables.clear();
  tableList.replaceChildren();
  conversionNotes = [];
  showNotes([]);
  announce("open");
}

/**
 * Any file but a table replaces the text.
 * @param {File[]} files
 */
export async function openFiles(files) {
  const document = files.find((file) => !IS_TABLE.test(file.name));
  if (document) {
    const bytes = new Uint8Array(await document.arrayBuffer());
    const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] || "utf-8";
    open(document.name, new TextDecoder(encoding).decode(bytes));
  }
  const added = files.filter((file) => IS_TABLE.test(file.name));
  for (const file of added) tables.set(file.name, file);
  tableList.replaceChildren(...[...tables.values()].map(tableRow));
  if (added.length) announce(document ? "open" : "change");
}

/**
 * A table is a model's data, until the user makes a problem of its own from it.
 * @param {File} file
 */
function tableRow(file) {
  const stem = file.name.replace(IS_TABLE, "");
  const purpose = html("select", { "aria-label": `Use of ${file.name}` }, [
    html("option", { value: "" }, [`is the model's data "${stem}"`]),
    html("option", { value: "capacity" }, ["fills a knapsack of"]),
    html("option", { value: "target" }, ["has rows that add up to"]),
  ]);
  const amount = html("input", { "aria-label": "Amount", inputmode: "decimal", required: "" });
  const use = html("button", {}, ["Use"]);
  const remove = html("button", { type: "button", "aria-label": `Remove ${file.name}` }, ["×"]);
  const form = html("form", { class: "bar" }, [html("b", {}, [file.name]), purpose, amount, use, remove]);
  const row = html("li", {}, [form]);
  amount.hidden = use.hidden = true;
  purpose.addEventListener("change", () => (amount.hidden = use.hidden = !purpose.value));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    openTable(file, { [purpose.value]: amount.value }).catch(showError);
  });
  remove.addEventListener("click", () => {
    tables.delete(file.name);
    row.remove();
    announce("change");
  });
  return row;
}

/**
 * @param {File} file
 * @param {Record<string, string>} purpose
 */
async function openTable(file, purpose) {
  const reading = await ask("read", { file: await encode(file), purpose }, new AbortController().signal);
  // One line for each of the table's rows.
  const spread = JSON.stringify(reading.problem, null, 1).replace(/\n {4,}|\n {3}(?=\})/g, " ");
  open(file.name.replace(IS_TABLE, ".json"), `${spread}\n`);
  conversionNotes = reading.notes;
  showNotes(conversionNotes);
}

/** @param {File} file */
async function encode(file) {
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; if it has changed, open it again`));
    reader.readAsDataURL(file);
  });
  return { name: file.name, base64: String(reader.result).split(",")[1] || "" };
}

/** @param {AbortSignal} signal */
export async function read(signal) {
  const file = await encode(new File([text.value], name.textContent || ""));
  const data = await Promise.all([...tables.values()].map(encode));
  const reading = await ask("read", { file, data }, signal);
  showNotes([...conversionNotes, ...reading.notes]);
  latest = reading.problem;
  return latest;
}

/** @param {string[]} lines */
function showNotes(lines) {
  notes.replaceChildren(...lines.map((line) => html("li", {}, [line])));
}

/**
 * The line of the text that an error is about, from 1, or 0 if that is not known. A reader names
 * the line. The service names a field, whose value is then looked for in the text.
 * @param {Error} error
 */
function lineOf(error) {
  const field = error instanceof Refusal ? error.field : "";
  const isAboutText = field ? /\.source\b/.test(field) : error.message.startsWith(`${name.textContent}: `);
  const named = isAboutText && /\bline (\d+)/.exec(error.message);
  if (named) return Number(named[1]);
  const keys = field.replace(/_(.)/g, (_, letter) => letter.toUpperCase()).match(/\w+/g) || [];
  /** @type {any} */
  let value = { problem: latest, model: latest.model };
  for (const key of keys) value = value && value[key];
  const written = String(value && typeof value === "object" ? value.name || "" : value || "");
  const candidates = [`"${written}"`, `'${written}'`, written.trim().split("\n")[0]];
  const uncommented = text.value.replace(/^\s*#.*/gm, (comment) => comment.replace(/./g, " "));
  const at = candidates.map((it) => uncommented.indexOf(it)).find((index) => index >= 0);
  return written && at !== undefined ? text.value.slice(0, at).split("\n").length : 0;
}

/** @param {number} line */
function goTo(line) {
  const lines = text.value.split("\n").slice(0, line);
  const end = lines.join("\n").length;
  text.focus();
  text.setSelectionRange(end - lines[lines.length - 1].length, end);
  text.scrollTop = (line - 4) * LINE_HEIGHT;
}

/** @param {Error} error */
export function showError(error) {
  if (error.name === "AbortError") return;
  const isCutOff = error instanceof TypeError && /fetch|network|load/i.test(error.message);
  errorBox.replaceChildren(isCutOff ? "The connection is lost. Is `clew web` still running?" : error.message);
  errorBox.hidden = false;
  const line = lineOf(error);
  if (line) {
    const link = html("button", { type: "button" }, [`Go to line ${line}`]);
    link.addEventListener("click", () => goTo(line));
    errorBox.append(link);
    text.scrollTop = (line - 4) * LINE_HEIGHT;
  }
  numberLines(line);
}
