// A configurator: choosing a model's values greys out those that no solution has any more.

import { ask } from "./api.js";
import { figure, find, html, placeholder, solutions } from "./dom.js";

const MOST_BUTTONS = 1500;
/** Counting can be far harder than finding the possible values, which is tried next. */
const TIME_TO_COUNT = "3s";
const TIME_FOR_VALUES = "20s";

const left = find("left", HTMLElement);
const list = find("choices", HTMLElement);
const filter = find("filter", HTMLInputElement);

/**
 * Each chosen variable's value, as an expression.
 * @type {Map<string, string>}
 */
const chosen = new Map();
/**
 * What is possible with no choice made, and with those above.
 * @type {{all: ValuesResponse, now: ValuesResponse} | undefined}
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
 * @param {NonNullable<Problem["model"]>} model
 * @param {AbortSignal} signal
 * @returns {Promise<ValuesResponse>}
 */
async function possibleValues(model, signal) {
  const choices = [...chosen].map(([name, value]) => ({ require: `${quoted(name)} == ${value}` }));
  const narrowed = { ...model, rules: [...model.rules, ...choices] };
  const counted = await ask("v1/values", { model: narrowed, count: true, timeLimit: TIME_TO_COUNT }, signal);
  return counted.complete ? counted : ask("v1/values", { model: narrowed, timeLimit: TIME_FOR_VALUES }, signal);
}

/**
 * @param {string} name
 * @param {PossibleValue} value
 * @param {string | undefined} count Undefined if no solution is known to have it.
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
    if (isChosen) chosen.delete(name);
    else if (!isImpossible) chosen.set(name, expression(value));
    update();
  });
  return element;
}

/** @param {ValuesResponse} response */
function howManyLeft({ verdict, count, complete }) {
  if (verdict === "VERDICT_UNSOLVABLE") return "No solution";
  if (count) return `${solutions(count)} left`;
  return complete ? "Too many solutions to count in time" : "Time ran out, so nothing is greyed out";
}

function draw() {
  if (!known) return;
  const { all, now } = known;
  left.textContent = howManyLeft(now);
  const focused = [...list.querySelectorAll("button")].findIndex((it) => it === document.activeElement);
  const possible = new Map(now.variables.map(({ name, values }) => [name, values]));
  list.replaceChildren();
  let buttons = 0;
  for (const { name, values } of all.variables) {
    if (!name.toLowerCase().includes(filter.value.toLowerCase())) continue;
    if (buttons > MOST_BUTTONS) {
      list.append(html("p", { class: "hint" }, ["There are more variables. Find one by its name."]));
      break;
    }
    buttons += values.length;
    const counts = new Map((possible.get(name) || []).map((value) => [expression(value), value.count]));
    const row = values.map((value) => {
      const count = counts.get(expression(value));
      return button(name, value, count, now.complete && count === undefined);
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
  list.setAttribute("aria-busy", "false");
  list.replaceChildren(placeholder(reason));
}

/**
 * @param {Problem} problem
 * @param {AbortSignal} signal
 * @param {(error: Error) => void} onError
 */
export async function showValues({ model }, signal, onError) {
  if (!model) return clearValues("Only a model has values to choose. Try the laptop's options.");
  const all = await possibleValues(model, signal);
  known = { all, now: all };
  draw();
  let question = new AbortController();
  signal.addEventListener("abort", () => question.abort());
  update = () => {
    question.abort();
    question = new AbortController();
    list.setAttribute("aria-busy", "true");
    possibleValues(model, question.signal).then((now) => {
      known = { all, now };
      list.setAttribute("aria-busy", "false");
      draw();
    }, onError);
  };
}
