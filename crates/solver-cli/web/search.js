// One search, which can stop and go on, and the view of its solutions.

import { stream } from "./api.js";
import { figure, find, placeholder, setDisabled, solutions } from "./dom.js";
import { gallery } from "./drawing.js";
import { plot } from "./plot.js";
import { fromNamed, fromPacked } from "./solutions.js";

/** Solutions are kept until they hold this many values. Later ones are only counted. */
const MOST_KEPT_VALUES = 500000;
const PAGE_VALUES = 2000;
const LONGEST_PAGE = 24;
const MOST_POINTS = 2000;

/** @param {Found} found */
function size({ positions, words, values }) {
  return 4 + positions.length + words.length + values.length;
}

export class Search {
  /**
   * @param {Problem} problem
   * @param {string} goal
   * @param {number} howMany
   */
  constructor(problem, goal, howMany) {
    this.request = { problem, goal, howMany, cursor: "", maxBatch: 1024, allowPacked: true };
    /** @type {Found[]} */
    this.kept = [];
    this.keptValues = 0;
    this.count = BigInt(0);
    this.seconds = 0;
    this.fraction = 0;
    this.best = "";
    this.bound = "";
    /** @type {Point[]} */
    this.points = [];
    /** @type {"searching" | "stopped" | "complete"} */
    this.state = "stopped";
    this.page = 0;
  }

  /** Whether each solution replaces the one before. */
  get improves() {
    return Boolean(this.best) && ["GOAL_BEST", "GOAL_UNSPECIFIED"].includes(this.request.goal);
  }

  /**
   * Searches on from the last cursor, so no solution comes twice.
   * @param {AbortSignal} signal
   * @param {() => void} onChange
   */
  async run(signal, onChange) {
    const before = { count: this.count, fraction: this.fraction };
    const started = performance.now() - 1000 * this.seconds;
    /** @type {Legend} */
    let legend = {};
    this.state = "searching";
    onChange();
    try {
      /** @type {AsyncIterable<SolveResponse>} */
      const responses = stream("v1/solve", this.request, signal);
      for await (const response of responses) {
        const { packed = [], solutions: named = [], progress } = response;
        legend = response.legend || legend;
        this.request.cursor = response.cursor;
        this.seconds = (performance.now() - started) / 1000;
        const arrived = BigInt(packed.length + named.length);
        this.count = progress ? before.count + BigInt(progress.count) : this.count + arrived;
        if (progress) this.record(progress, before.fraction);
        if (this.improves || this.keptValues < MOST_KEPT_VALUES) {
          this.keep([...named.map(fromNamed), ...packed.map((it) => fromPacked(it, this.request.problem, legend))]);
        }
        if (response.outcome === "OUTCOME_COMPLETE") this.state = "complete";
        onChange();
      }
    } finally {
      if (this.state === "searching") this.state = "stopped";
      onChange();
    }
  }

  /** @param {Found[]} found */
  keep(found) {
    this.kept = this.improves ? [...this.kept, ...found].slice(-1) : this.kept.concat(found);
    this.keptValues += found.reduce((total, it) => total + size(it), 0);
  }

  /**
   * @param {Progress} progress
   * @param {number} doneBefore The share that earlier calls searched.
   */
  record({ fraction = 0, best = "", bound = "" }, doneBefore) {
    this.fraction = doneBefore + (1 - doneBefore) * fraction;
    this.best = best || this.best;
    this.bound = bound || this.bound;
    if (this.points.length === MOST_POINTS) this.points = this.points.filter((_, index) => index % 2 === 0);
    if (this.best || this.bound) {
      this.points.push({ seconds: this.seconds, best: parseFloat(this.best), bound: parseFloat(this.bound) });
    }
  }

  /** What is known, and no more. */
  summary() {
    const isComplete = this.state === "complete";
    const ending = { searching: "searching…", stopped: "stopped", complete: "search complete" }[this.state];
    if (this.improves) {
      const bound = this.bound ? `, bound ${this.bound}` : "";
      return isComplete ? `Best ${this.best}, proven optimal` : `Best ${this.best}${bound}, ${ending}`;
    }
    if (isComplete && !this.count) return "No solution exists";
    const isPartial = ["GOAL_ANY", "GOAL_TOP", "GOAL_SAMPLE"].includes(this.request.goal);
    return isComplete && isPartial ? solutions(this.count) : `${solutions(this.count)}, ${ending}`;
  }
}

const panel = find("solutions", HTMLElement);
const cards = find("gallery", HTMLElement);
const chart = find("plot", HTMLElement);
const pager = find("pager", HTMLElement);
const showing = find("showing", HTMLElement);
const previous = find("previous", HTMLButtonElement);
const next = find("next", HTMLButtonElement);

/**
 * The last solution that is drawn. A page that still ends with it needs no drawing.
 * @type {Found | undefined}
 */
let drawn;

/** @param {Search | undefined} search */
export function showSolutions(search) {
  const points = search ? search.points : [];
  chart.hidden = !points.length;
  if (points.length) chart.replaceChildren(plot(points));
  if (!search || !search.kept.length) {
    drawn = undefined;
    pager.hidden = true;
    cards.replaceChildren(placeholder(search ? search.summary() : "Press Run to search."));
    return;
  }
  const { kept, count, page, improves } = search;
  const perPage = Math.min(LONGEST_PAGE, Math.ceil(PAGE_VALUES / size(kept[0])));
  const start = page * perPage;
  const shown = kept.slice(start, start + perPage);
  pager.hidden = kept.length <= perPage;
  setDisabled(previous, page === 0, panel);
  setDisabled(next, start + perPage >= kept.length, panel);
  const limit = count > kept.length ? `the first ${figure(kept.length)}; the CLI prints all` : figure(count);
  showing.textContent = `${figure(start + 1)} to ${figure(start + shown.length)} of ${limit}`;
  if (drawn === shown[shown.length - 1]) return;
  drawn = shown[shown.length - 1];
  /** @type {[string, Found][]} */
  const captioned = shown.map((found, index) => [improves ? "Best" : figure(start + index + 1), found]);
  cards.replaceChildren(...gallery(captioned, search.request.problem));
}
