// Connects the controls to the editor and the three views.

import { isAbort } from "./api.js";
import { find, html, setDisabled } from "./dom.js";
import { forgetColours } from "./drawing.js";
import * as editor from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { Search, showSolutions } from "./search.js";
import { clearTree, pause as pauseTree, showTree } from "./tree.js";
import { clearValues, showValues } from "./values.js";

const VIEWS = ["solutions", "tree", "values"];

const goal = find("goal", HTMLSelectElement);
const howMany = find("how-many", HTMLInputElement);
const runButton = find("run", HTMLButtonElement);
const pauseButton = find("pause", HTMLButtonElement);
const status = find("status", HTMLElement);
const progress = find("progress", HTMLProgressElement);

let view = VIEWS[0];
/**
 * The views that show the problem as it is now.
 * @type {Set<string>}
 */
const loaded = new Set();
/** It ends all that is asked about the problem as it is now. */
let asking = new AbortController();
/** It ends only the search's current call. */
let searching = new AbortController();
/** @type {Search | undefined} */
let search;
let isDrawDue = false;

function draw() {
  isDrawDue = false;
  const state = search ? search.state : "complete";
  setDisabled(pauseButton, state === "complete", runButton);
  pauseButton.textContent = state === "stopped" ? "Go on" : "Stop";
  // A screen reader hears how it ended, and not every count on the way.
  status.setAttribute("aria-live", state === "searching" ? "off" : "polite");
  status.textContent = search ? search.summary() : "";
  progress.value = search ? search.fraction : 0;
  showSolutions(search);
}

/** Responses come far more often than frames. */
function drawSoon() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

async function goOn() {
  searching = new AbortController();
  if (search) await search.run(searching.signal, drawSoon);
}

function takesHowMany() {
  return ["GOAL_TOP", "GOAL_SAMPLE"].includes(goal.value);
}

/** Fills the current view, unless it has been. */
async function load() {
  const wanted = view;
  if (loaded.has(wanted)) return;
  loaded.add(wanted);
  const { signal } = asking;
  const clear = { tree: clearTree, values: clearValues }[wanted] || (() => {});
  clear("Working…");
  try {
    const problem = await editor.read(signal);
    if (wanted === "tree") return await showTree(problem, goal.value, signal);
    if (wanted === "values") return await showValues(problem, signal, editor.showError);
    search = new Search(problem, goal.value, takesHowMany() ? Math.floor(howMany.valueAsNumber) || 0 : 0);
    await goOn();
  } catch (error) {
    if (signal.aborted || isAbort(error)) return;
    clear("See the message beside the problem.");
    // A search that never began cannot go on.
    if (wanted === "solutions" && search && !search.request.cursor) search = undefined;
    throw error;
  }
}

/** Drops what is shown, as it is about another problem or goal. */
function forget() {
  asking.abort();
  searching.abort();
  asking = new AbortController();
  search = undefined;
  loaded.clear();
  forgetColours();
  clearTree("Press Run to see the tree.");
  clearValues("Press Run to see the values.");
  find("how-many-label", HTMLElement).hidden = !takesHowMany();
  drawSoon();
}

function run() {
  forget();
  editor.clearError();
  load().catch(editor.showError);
}

/** @param {string} wanted */
function select(wanted) {
  view = wanted;
  pauseTree();
  for (const name of VIEWS) {
    const tab = find(`${name}-tab`, HTMLElement);
    tab.setAttribute("aria-selected", String(name === view));
    tab.tabIndex = name === view ? 0 : -1;
    find(name, HTMLElement).hidden = name !== view;
  }
}

VIEWS.forEach((name, index) => {
  const tab = find(`${name}-tab`, HTMLElement);
  tab.addEventListener("click", () => {
    select(name);
    load().catch(editor.showError);
  });
  tab.addEventListener("keydown", ({ key }) => {
    const step = { ArrowRight: 1, ArrowLeft: VIEWS.length - 1 }[key];
    if (!step) return;
    const neighbour = find(`${VIEWS[(index + step) % VIEWS.length]}-tab`, HTMLElement);
    neighbour.focus();
    neighbour.click();
  });
});

for (const [id, step] of Object.entries({ previous: -1, next: 1 })) {
  find(id, HTMLElement).addEventListener("click", () => {
    if (search) search.page += step;
    draw();
  });
}

runButton.addEventListener("click", run);
pauseButton.addEventListener("click", () => {
  if (search && search.state === "searching") return searching.abort();
  editor.clearError();
  goOn().catch(editor.showError);
});
goal.addEventListener("change", forget);
howMany.addEventListener("input", forget);
editor.events.addEventListener("change", forget);
editor.events.addEventListener("open", run);
document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) run();
});

const examples = find("example", HTMLSelectElement);
const picker = find("files", HTMLInputElement);
const ownOption = html("option", { hidden: "", disabled: "" }, ["Your own problem"]);

function openExample() {
  goal.selectedIndex = 0;
  editor.openExample(EXAMPLES[examples.selectedIndex]);
}

/** @param {FileList | null} files */
function openFiles(files) {
  if (files && files.length) editor.openFiles([...files]).catch(editor.showError);
}

examples.append(...EXAMPLES.map(({ title }) => html("option", {}, [title])), ownOption);
examples.addEventListener("change", openExample);
editor.events.addEventListener("own", () => {
  ownOption.hidden = ownOption.disabled = false;
  ownOption.selected = true;
});
find("open", HTMLElement).addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  openFiles(picker.files);
  picker.value = "";
});
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFiles(event.dataTransfer.files);
  });
}

select(view);
openExample();
