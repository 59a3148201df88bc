// A configurator: choosing a model's values greys out those that no solution has any more.

import { ask } from "./api.js";
import { figure, find, html, placeholder, solutions } from "./dom.js";

const MOST_BUTTONS = 1500;
const TIME_LIMIT = "20s";

const left = find("left", HTMLElement);
const list = find("choices", HTMLElement);
const filter = find("filter", HTMLInputElement);

/**
 * Each chosen variable's value, as an expression.
 * @type {Map<string, string>}
 */
const chosen = new Map();
/**
 * Each variable with the values to show, and what is possible after those choices.
 * @type {{all: ValuesResponse["variables"], now: ValuesResponse, isCounting: boolean} | undefined}
 */
let known;
/** Asks again, after a choice. */
let update = () => {};

/** @param {PossibleValue} value */
function expression({ integer, label, boolean }) {
  return label === undefined ? integer || String(boolean) : JSON.stringify(label);
}

/**
 * Between backticks, any name can stand in a rule.
 * @param {string} name
 */
function quoted(name) {
  return "`" + name.replace(/[`\\]/g, "\\$&").replace(/\n/g, "\\n") + "`";
}

/**
 * Counting can be far harder than finding the possible values, so those are shown first.
 * @param {NonNullable<Problem["model"]>} model
 * @param {AbortSignal} signal
 */
async function refresh(model, signal) {
  const choices = [...chosen].map(([name, value]) => ({ require: `${quoted(name)} == ${value}` }));
  const request = { model: { ...model, rules: [...model.rules, ...choices] }, timeLimit: TIME_LIMIT };
  list.setAttribute("aria-busy", "true");
  /** @type {ValuesResponse} */
  const now = await ask("v1/values", request, signal).finally(() => {
    if (!signal.aborted) list.removeAttribute("aria-busy");
  });
  learn(model, now, now.complete);
  if (!now.complete) return;
  // A model may be too large to count, and its values are known all the same.
  const counted = await ask("v1/values", { ...request, count: true }, signal).catch(() => now);
  if (!signal.aborted) learn(model, counted.complete ? counted : now, false);
}

/**
 * @param {NonNullable<Problem["model"]>} model
 * @param {ValuesResponse} now
 * @param {boolean} isCounting
 */
function learn(model, now, isCounting) {
  known = { all: known ? known.all : withImpossibleValues(now.variables, model), now, isCounting };
  draw();
}

/**
 * Adds the values that no solution has, where the model lists them.
 * @param {ValuesResponse["variables"]} variables
 * @param {NonNullable<Problem["model"]>} model
 */
function withImpossibleValues(variables, model) {
  const declarations = new Map(model.variables.map((it) => [it.name, it]));
  return variables.map(({ name, values }) => {
    const declaration = declarations.get(name) || declarations.get(name.split("[")[0]);
    const { labels, integers } = declaration || { labels: [], integers: [] };
    const booleans = values.some((it) => "boolean" in it) ? [false, true] : [];
    /** @type {PossibleValue[]} */
    const declared = [
      ...booleans.map((boolean) => ({ boolean })),
      ...labels.map((label) => ({ label })),
      ...integers.map((integer) => ({ integer })),
    ];
    return { name, values: declared.length ? declared : values };
  });
}

/**
 * @param {string} name
 * @param {PossibleValue} value
 * @param {string | undefined} count
 * @param {boolean} isImpossible
 */
function button(name, value, count, isImpossible) {
  const isChosen = chosen.get(name) === expression(value);
  const words = value.label === undefined ? expression(value) : value.label;
  const attributes = {
    type: "button",
    "aria-pressed": String(isChosen),
    "aria-disabled": String(isImpossible && !isChosen),
  };
  const element = html("button", attributes, count ? [words, html("small", {}, [figure(count)])] : [words]);
  element.addEventListener("click", () => {
    // Until the last choice is answered, it is not known what else is possible.
    if (list.hasAttribute("aria-busy") || (isImpossible && !isChosen)) return;
    if (isChosen) chosen.delete(name);
    else chosen.set(name, expression(value));
    update();
  });
  return element;
}

/**
 * @param {ValuesResponse} response
 * @param {boolean} isCounting
 */
function howManyLeft({ verdict, count, complete }, isCounting) {
  if (verdict === "VERDICT_UNSOLVABLE") return "No solution";
  if (count) return `${solutions(count)} left`;
  if (isCounting) return "Counting…";
  return complete ? "The solutions could not be counted in time" : "Time ran out, so nothing is greyed out";
}

function draw() {
  if (!known) return;
  const { all, now, isCounting } = known;
  left.textContent = howManyLeft(now, isCounting);
  const focused = [...list.querySelectorAll("button")].findIndex((it) => it === document.activeElement);
  const possible = new Map(now.variables.map(({ name, values }) => [name, values]));
  list.replaceChildren();
  let buttons = 0;
  for (const { name, values } of all) {
    if (!name.toLowerCase().includes(filter.value.toLowerCase())) continue;
    if (buttons > MOST_BUTTONS) {
      list.append(html("p", { class: "hint" }, ["There are more variables. Find one by its name."]));
      break;
    }
    buttons += values.length;
    const counts = new Map((possible.get(name) || []).map((value) => [expression(value), value.count]));
    const row = values.map((value) => {
      const key = expression(value);
      return button(name, value, counts.get(key), now.complete && !counts.has(key));
    });
    list.append(html("span", {}, [name]), html("div", { class: "chips", role: "group", "aria-label": name }, row));
  }
  if (focused >= 0) list.querySelectorAll("button")[focused].focus();
}

filter.addEventListener("input", draw);
find("clear", HTMLElement).addEventListener("click", () => {
  chosen.clear();
  update();
});

/** @param {string} reason */
export function clearValues(reason) {
  chosen.clear();
  known = undefined;
  update = () => {};
  left.textContent = "";
  list.removeAttribute("aria-busy");
  list.replaceChildren(placeholder(reason));
}

/**
 * @param {Problem} problem
 * @param {AbortSignal} signal
 * @param {(error: Error) => void} onError
 */
export async function showValues({ model }, signal, onError) {
  if (!model) return clearValues("Only a model has values to choose. Try the laptop's options.");
  let question = new AbortController();
  signal.addEventListener("abort", () => question.abort());
  update = () => {
    question.abort();
    question = new AbortController();
    refresh(model, question.signal).catch(onError);
  };
  await refresh(model, question.signal);
}
