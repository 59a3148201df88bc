// Solutions as boards, grids and tables.

import { html, svg } from "./dom.js";

/** A drawing stops at so many items or cells. */
const MOST_CELLS = 2000;
const MOST_COLUMNS = 24;
/** A larger board has no squares, and dots for queens. */
const LARGEST_CHEQUERED = 32;
const CROWN = "M.24 .7L.15 .3L.35 .47L.5 .2L.65 .47L.85 .3L.76 .7ZM.24 .75H.76V.83H.24Z";
/** Hues that are this far apart stay distinct for longest. */
const GOLDEN_ANGLE = 137.5;

/** @type {Map<string, number>} */
const hues = new Map();

export function forgetColours() {
  hues.clear();
}

/**
 * @param {NonNullable<Problem["queens"]>} problem
 * @param {(number | undefined)[]} columns Each row's queen, if it has one.
 */
export function board({ n, blocked }, columns) {
  const description = `Queens in the columns ${columns.slice(0, 64).join(", ")}`;
  const drawing = svg("svg", { class: "board", viewBox: `0 0 ${n} ${n}`, role: "img", "aria-label": description });
  if (n > LARGEST_CHEQUERED) {
    const size = Math.max(1, n / 120);
    const dot = `h${size}v${size}h${-size}z`;
    const dots = columns.map((column, row) => (column === undefined ? "" : `M${column} ${row}${dot}`));
    drawing.append(svg("path", { class: "queen", d: dots.join("") }));
    return drawing;
  }
  let squares = "";
  for (let row = 0; row < n; row++) {
    for (let column = 1 - (row % 2); column < n; column += 2) squares += `M${column} ${row}h1v1h-1z`;
  }
  const crosses = blocked.map(({ row, column }) => `M${column + 0.3} ${row + 0.3}l.4 .4m0 -.4l-.4 .4`);
  drawing.append(svg("path", { class: "dark", d: squares }), svg("path", { class: "blocked", d: crosses.join("") }));
  columns.forEach((column, row) => {
    if (column === undefined) return;
    drawing.append(svg("path", { class: "queen", d: CROWN, transform: `translate(${column} ${row})` }));
  });
  return drawing;
}

/**
 * Equal values get equal colours. What stands for nothing gets none.
 * @param {"span" | "td"} tag
 * @param {string} value
 */
function tinted(tag, value) {
  if (["-", "0", "false", ""].includes(value)) return html(tag, {}, [value]);
  const cell = html(tag, { class: "tinted" }, [value]);
  if (!hues.has(value)) hues.set(value, (200 + GOLDEN_ANGLE * hues.size) % 360);
  cell.style.setProperty("--hue", String(hues.get(value)));
  return cell;
}

/** @param {string[]} words */
export function chips(words) {
  const shown = words.slice(0, MOST_CELLS).map((word) => tinted("span", word));
  return html("div", { class: "chips" }, words.length ? shown : ["nothing"]);
}

/**
 * @param {string[]} header
 * @param {(string | HTMLElement)[][]} rows
 */
function table(header, rows, kind = "rows") {
  const most = Math.ceil(MOST_CELLS / Math.max(header.length, 2));
  const shown = rows.length > most ? [...rows.slice(0, most), [`and ${rows.length - most} more`]] : rows;
  const cells = shown.map((row) => row.map((cell) => (typeof cell === "string" ? html("td", {}, [cell]) : cell)));
  const headings = header.length ? [header.map((heading) => html("th", { scope: "col" }, [heading]))] : [];
  return html("table", { class: kind }, [...headings, ...cells].map((row) => html("tr", {}, row)));
}

/** @param {string} text */
function rowHeading(text) {
  return html("th", { scope: "row" }, [text]);
}

/**
 * An array's last index heads its columns, and the others its rows.
 * @param {Found["values"]} values
 * @param {Found["texts"]} texts
 */
export function assignment(values, [objective, ...broken]) {
  /** @type {Map<string, {columns: Set<string>, rows: Map<string, Map<string, string>>}>} */
  const arrays = new Map();
  const lines = [];
  for (const [name, value] of values) {
    const [, array, row, column] = /^([^[]+)\[(.*)\]\[([^[]*)\]$/.exec(name) || [];
    if (array === undefined) {
      lines.push([rowHeading(name), value]);
      continue;
    }
    const grid = arrays.get(array) || { columns: new Set(), rows: new Map() };
    arrays.set(array, grid);
    grid.columns.add(column);
    grid.rows.set(row, (grid.rows.get(row) || new Map()).set(column, value));
  }
  const grids = [...arrays].map(([name, { columns, rows }]) => {
    const header = [...columns].slice(0, MOST_CELLS);
    const body = [...rows].map(([row, cells]) => [
      rowHeading(row.split("][").join(" ")),
      ...header.map((column) => tinted("td", cells.get(column) || "")),
    ]);
    return table([name, ...header], body, "grid");
  });
  if (objective) lines.push([rowHeading("objective"), objective]);
  for (const rule of broken) lines.push([rowHeading("broken"), rule]);
  return html("div", {}, lines.length ? [...grids, table([], lines)] : grids);
}

/**
 * @param {Found} found
 * @param {Problem} problem
 */
export function solution(found, { queens, knapsack, subsetSum, exactCover, wildcard, flatzinc, model }) {
  const { positions, words, texts } = found;
  /** @param {Entry[]} entries */
  const chosen = (entries) => positions.map((index) => ({ ...entries[index], id: entries[index].id || `#${index}` }));
  if (queens) return board(queens, positions);
  if (model) return assignment(found.values, texts);
  if (flatzinc) return html("pre", {}, words);
  if (wildcard) return html("div", {}, [html("pre", {}, [wildcard.texts[positions[0]]]), chips(words)]);
  if (exactCover) {
    const options = positions.map((index) => exactCover.options[index]);
    return table([], options.map(({ id, items = [] }) => [id || items.join(" ")]));
  }
  if (knapsack) {
    const rows = chosen(knapsack.items).map(({ id, weight = "", value }) => [id, weight, value || weight]);
    return table(["item", "weight", "value"], [...rows, [rowHeading("total"), ...texts]]);
  }
  if (subsetSum) {
    const rows = chosen(subsetSum.entries).map(({ id, amount = "" }) => [id, amount]);
    return table(["entry", "amount"], [...rows, [rowHeading("total"), texts[0]]]);
  }
  return chips(words);
}

/**
 * A card for each, or one table if they are a few plain variables.
 * @param {[string, Found][]} captioned
 * @param {Problem} problem
 */
export function gallery(captioned, problem) {
  const [[, { values, texts }]] = captioned;
  const isFlat = values.length <= MOST_COLUMNS && !values.some(([name]) => name.includes("]["));
  if (problem.model && isFlat) {
    const header = ["", ...values.map(([name]) => name), ...(texts.length ? ["objective"] : [])];
    const rows = captioned.map(([caption, found]) => [
      rowHeading(caption),
      ...found.values.map(([, value]) => value),
      ...(found.texts.length ? [found.texts.join("; ")] : []),
    ]);
    return [table(header, rows)];
  }
  return captioned.map(([caption, found]) =>
    html("figure", { class: "card" }, [html("figcaption", {}, [caption]), solution(found, problem)]));
}
