// The decision tree, to be played and stepped through.

import { stream } from "./api.js";
import { find, html, placeholder, svg } from "./dom.js";
import { assignment, board, chips, solution } from "./drawing.js";
import { fromNamed } from "./solutions.js";

const MOST_NODES = 1000;
const STEP_MILLISECONDS = 450;
const RADIUS = 9;
/** With less room between leaves, nodes go without their words. A small tree scrolls to keep them. */
const LEAST_LABELLED_GAP = 48;
const FEW_LEAVES = 20;
const LEAST_GAP = 22;

/**
 * For each state: its class, its sign, and what it means.
 * @type {Record<string, string[]>}
 */
const STATES = {
  NODE_STATE_OPEN: ["open", "", ""],
  NODE_STATE_DEAD: ["dead", "×", "A dead end: go back."],
  NODE_STATE_BOUNDED: ["bounded", "–", "It cannot beat the best so far: go back."],
  NODE_STATE_SOLVED: ["solved", "✓", "A solution."],
};

/**
 * The nearest goal that has a trace.
 * @type {Record<string, string>}
 */
const TRACED_AS = {
  GOAL_COUNT: "GOAL_ALL",
  GOAL_SAMPLE: "GOAL_ALL",
  GOAL_TOP: "GOAL_BEST",
  GOAL_ALL_BEST: "GOAL_BEST",
};

const canvas = find("canvas", HTMLElement);
const slider = find("step", HTMLInputElement);
const playButton = find("play", HTMLButtonElement);
const position = find("position", HTMLElement);
const picture = find("board", HTMLElement);
const pathList = find("path", HTMLElement);
const verdict = find("verdict", HTMLElement);

/** @typedef {{node: TraceNode, parent: Placed | undefined, column: number, shapes: Element[]}} Placed */

/** @type {{problem: Problem, nodes: Placed[], isWhole: boolean}} */
let tree = { problem: {}, nodes: [], isWhole: true };
let timer = 0;

/**
 * Each leaf has a column, and a parent stands midway over its children.
 * @param {TraceNode[]} nodes
 */
function place(nodes) {
  /** @type {Placed[]} */
  const path = [];
  let leaves = 0;
  const placed = nodes.map((node, index) => {
    const isLeaf = index + 1 === nodes.length || nodes[index + 1].depth <= node.depth;
    path[node.depth] = { node, parent: path[node.depth - 1], column: isLeaf ? leaves++ : leaves, shapes: [] };
    return path[node.depth];
  });
  /** @type {Map<Placed | undefined, number[]>} */
  const children = new Map();
  for (const it of [...placed].reverse()) {
    const columns = children.get(it);
    if (columns) it.column = (columns[0] + columns[columns.length - 1]) / 2;
    children.set(it.parent, [...(children.get(it.parent) || []).slice(0, 1), it.column]);
  }
  return { placed, leaves };
}

/**
 * One line or two, each of at most `width` characters.
 * @param {string} words
 * @param {number} width
 */
function wrap(words, width) {
  const space = words.length > width ? words.lastIndexOf(" ", width) : -1;
  const lines = space > 0 ? [words.slice(0, space), words.slice(space + 1)] : [words];
  return lines.map((line) => (line.length > width ? `${line.slice(0, width - 1)}…` : line));
}

/**
 * @param {Placed[]} placed
 * @param {number} leaves
 */
function draw(placed, leaves) {
  const levels = 1 + Math.max(...placed.map(({ node }) => node.depth));
  const leastGap = leaves <= FEW_LEAVES ? LEAST_LABELLED_GAP : LEAST_GAP;
  const gap = Math.max(leastGap, Math.min(130, (canvas.clientWidth - 24) / leaves));
  const rise = Math.max(54, Math.min(96, (canvas.clientHeight - 24) / levels));
  const longestLabel = Math.floor(gap / 6);
  /** @param {Placed} it */
  const at = (it) => [10 + gap * (it.column + 0.5), rise * (it.node.depth + 0.5)];
  const edges = svg("g");
  const marks = svg("g");
  placed.forEach((it, index) => {
    const [x, y] = at(it);
    const [state, sign] = STATES[it.node.state];
    const words = it.node.choice || "start";
    const mark = svg("g", { class: state, transform: `translate(${x} ${y})` }, [
      svg("circle", { r: RADIUS }, [svg("title", {}, [words])]),
      svg("text", { class: "sign", y: 4 }, [sign]),
    ]);
    if (gap >= LEAST_LABELLED_GAP) {
      // A board's level says which row it is.
      const brief = tree.problem.queens ? words.replace(/^row \d+: /, "") : words;
      mark.append(...wrap(brief, longestLabel).map((line, row) => svg("text", { y: RADIUS + 14 + 12 * row }, [line])));
    }
    mark.addEventListener("click", () => stepTo(index));
    marks.append(mark);
    const [parentX, parentY] = at(it.parent || it);
    it.shapes = [mark, edges.appendChild(svg("line", { x1: parentX, y1: parentY, x2: x, y2: y }))];
  });
  canvas.replaceChildren(svg("svg", { width: 20 + gap * leaves, height: rise * levels + 10 }, [edges, marks]));
}

/**
 * What the choices so far amount to.
 * @param {TraceNode[]} path
 */
function partial(path) {
  const { solution: found } = path[path.length - 1];
  const { queens, model, flatzinc } = tree.problem;
  if (found) return solution(fromNamed(found), tree.problem);
  if (queens) {
    const columns = new Array(queens.n).fill(undefined);
    for (const { choice } of path) {
      const [, row, column] = /^row (\d+): column (\d+)$/.exec(choice) || [];
      if (row) columns[Number(row)] = Number(column);
    }
    return board(queens, columns);
  }
  if (model || flatzinc) {
    const fixed = path.map(({ choice }) => /^(.+?) = (.*)$/.exec(choice));
    return assignment(fixed.flatMap((it) => (it ? [[it[1], it[2]]] : [])), []);
  }
  const taken = path.map(({ choice }) => /^take (?!no more$)(.*)$/.exec(choice));
  return tree.problem.wildcard ? "" : chips(taken.flatMap((it) => (it ? [it[1]] : [])));
}

/** @param {number} index */
function show(index) {
  const { nodes, isWhole } = tree;
  const current = nodes[index];
  if (!current) return;
  const path = [];
  for (let it = /** @type {Placed | undefined} */ (current); it; it = it.parent) path.unshift(it);
  const onPath = new Set(path);
  nodes.forEach((it, order) => {
    for (const { classList } of it.shapes) {
      // At the root the whole tree is in view. Later, what is yet to come is faint.
      classList.toggle("ahead", index > 0 && order > index);
      classList.toggle("on-path", onPath.has(it));
    }
  });
  slider.value = String(index);
  position.textContent = `Node ${index + 1} of ${isWhole ? "" : "the first "}${nodes.length}`;
  picture.replaceChildren(partial(path.map(({ node }) => node)));
  pathList.replaceChildren(...path.slice(1).map(({ node }) => html("li", {}, [node.choice])));
  [verdict.className, , verdict.textContent] = STATES[current.node.state];
  pathList.scrollTop = pathList.scrollHeight;
  centre(current.shapes[0]);
}

/**
 * Scrolls the drawing, and not the page.
 * @param {Element} mark
 */
function centre(mark) {
  const { x, y } = mark.getBoundingClientRect();
  const frame = canvas.getBoundingClientRect();
  canvas.scrollBy(x - frame.x - frame.width / 2, y - frame.y - frame.height / 2);
}

export function pause() {
  clearInterval(timer);
  timer = 0;
  playButton.textContent = "Play";
}

function play() {
  const isAtEnd = () => slider.valueAsNumber >= tree.nodes.length - 1;
  if (isAtEnd()) show(0);
  playButton.textContent = "Pause";
  timer = setInterval(() => (isAtEnd() ? pause() : show(slider.valueAsNumber + 1)), STEP_MILLISECONDS);
}

/** @param {number} index */
function stepTo(index) {
  pause();
  show(index);
}

playButton.addEventListener("click", () => (timer ? pause() : play()));
slider.addEventListener("input", () => stepTo(slider.valueAsNumber));
find("back", HTMLElement).addEventListener("click", () => stepTo(slider.valueAsNumber - 1));
find("forward", HTMLElement).addEventListener("click", () => stepTo(slider.valueAsNumber + 1));

/** @param {string} reason */
export function clearTree(reason) {
  pause();
  tree = { problem: {}, nodes: [], isWhole: true };
  for (const part of [position, picture, pathList, verdict]) part.replaceChildren();
  canvas.replaceChildren(placeholder(reason));
}

/**
 * @param {Problem} problem
 * @param {string} goal
 * @param {AbortSignal} signal
 */
export async function showTree(problem, goal, signal) {
  const request = { problem, goal: TRACED_AS[goal] || goal, maxNodes: MOST_NODES };
  /** @type {TraceResponse[]} */
  const responses = [];
  for await (const response of stream("v1/trace", request, signal)) responses.push(response);
  const { placed, leaves } = place(responses.flatMap(({ nodes = [] }) => nodes));
  if (signal.aborted || !placed.length) return;
  tree = { problem, nodes: placed, isWhole: responses.some(({ outcome }) => outcome === "OUTCOME_COMPLETE") };
  slider.max = String(placed.length - 1);
  draw(placed, leaves);
  show(0);
}
