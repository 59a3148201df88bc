// The problem as the user gives it: a text, its flags, and files beside it. Errors point into that text.

import { Refusal, ask, isAbort } from "./api.js";
import { find, html } from "./dom.js";
import * as files from "./files.js";

const LINE_HEIGHT = 20;
const IS_PROBLEM = /\.(toml|json|cnf|dimacs|uvl|pict|dlx|fzn)$/i;

const name = find("name", HTMLInputElement);
const flags = find("flags", HTMLInputElement);
const text = find("text", HTMLTextAreaElement);
const gutter = find("gutter", HTMLElement);
const notes = find("notes", HTMLElement);
const errorBox = find("error", HTMLElement);

/** What the user wrote or opened last. It is kept while an example is shown. */
let own = { name: "", flags: "", text: "" };
/**
 * What was said of the table that the text was made from.
 * @type {string[]}
 */
let conversionNotes = [];

/** It sends `own` when the problem is the user's, `change` when it has changed, and `open` when it is ready to run. */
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

/** @param {"own" | "change" | "open"} type */
function announce(type) {
  clearError();
  events.dispatchEvent(new Event(type));
}

function keepAsOwn() {
  own = { name: name.value, flags: flags.value, text: text.value };
  announce("own");
}

for (const field of [name, flags, text]) {
  field.addEventListener("input", () => {
    keepAsOwn();
    announce("change");
  });
}
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));

/** @param {{name: string, flags?: string, text: string}} problem */
function show(problem) {
  name.value = problem.name;
  flags.value = problem.flags || "";
  text.value = problem.text;
  text.scrollTop = 0;
  conversionNotes = [];
  showNotes([]);
}

/** @param {{name: string, text: string} | undefined} example Undefined goes back to the user's own. */
export function openExample(example) {
  if (example) files.removeAll();
  show(example || own);
  announce("open");
}

/** @param {File} file */
async function openProblem(file) {
  show({ name: file.name, text: await files.textOf(file) });
  files.remove(file.name);
  keepAsOwn();
  announce("open");
}

/**
 * One of them may be a problem, which replaces the text. The others go beside it.
 * @param {File[]} dropped
 */
export async function openFiles(dropped) {
  const candidates = dropped.filter((file) => IS_PROBLEM.test(file.name));
  const problem = candidates.length > 1 ? await firstReadable(candidates) : candidates[0];
  for (const file of dropped.filter((it) => it !== problem)) {
    files.add(file, (...use) => useFile(...use).catch(showError), () => announce("change"));
  }
  if (problem) await openProblem(problem);
  else announce("change");
}

/** @param {File[]} candidates */
async function firstReadable(candidates) {
  for (const file of candidates) {
    if (await ask("read", { file: await files.encode(file) }).catch(() => false)) return file;
  }
  return candidates[0];
}

/**
 * @param {File} file
 * @param {string} purpose
 * @param {string} amount
 */
async function useFile(file, purpose, amount) {
  if (purpose === "data") return announce("open");
  if (purpose === "problem") return openProblem(file);
  const request = { file: await files.encode(file), purpose: { [purpose]: amount }, flags: flags.value };
  const reading = await ask("read", request);
  // One line for each of the table's rows.
  const spread = JSON.stringify(reading.problem, null, 1).replace(/\n {4,}|\n {3}(?=\})/g, " ");
  show({ name: file.name.replace(/(\.\w+)?$/, ".json"), text: `${spread}\n` });
  conversionNotes = reading.notes;
  keepAsOwn();
  announce("open");
}

async function currentRequest() {
  return { file: await files.encode(new File([text.value], name.value)), flags: flags.value };
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Problem>}
 */
export async function read(signal) {
  const reading = await ask("read", { ...(await currentRequest()), data: await files.data() }, signal);
  showNotes([...conversionNotes, ...reading.notes]);
  return reading.problem;
}

/** @param {string[]} lines */
function showNotes(lines) {
  notes.replaceChildren(...lines.map((line) => html("li", {}, [line])));
}

/**
 * The line of the text that an error is about, from 1, or 0 if that is not known.
 * @param {Error} error
 * @returns {Promise<number>}
 */
async function lineOf(error) {
  if (!(error instanceof Refusal)) return 0;
  const { field, message } = error;
  const { line } = field ? await ask("read", { ...(await currentRequest()), field }).catch(() => error) : error;
  const isAboutText = field ? /\.source\b/.test(field) : message.startsWith(`${name.value}: `);
  const named = isAboutText && /\bline (\d+)/.exec(message);
  return line || (named ? Number(named[1]) : 0);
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
export async function showError(error) {
  if (isAbort(error)) return;
  const isCutOff = error instanceof TypeError && /fetch|network|load/i.test(error.message);
  const words = html("span", {}, [isCutOff ? "The connection is lost. Is `clew web` still running?" : error.message]);
  errorBox.replaceChildren(words);
  errorBox.hidden = false;
  const line = await lineOf(error);
  const isStillShown = !errorBox.hidden && words.isConnected;
  if (!line || !isStillShown) return;
  const link = html("button", { type: "button" }, [`Go to line ${line}`]);
  link.addEventListener("click", () => goTo(line));
  errorBox.append(link);
  text.scrollTop = (line - 4) * LINE_HEIGHT;
  numberLines(line);
}
