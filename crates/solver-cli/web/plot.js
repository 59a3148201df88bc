// An optimisation's best value and bound, against time.

import { svg } from "./dom.js";

const WIDTH = 760;
const HEIGHT = 170;
const MARGIN = { left: 76, right: 120, top: 12, bottom: 24 };

/** @param {number} seconds */
function duration(seconds) {
  return seconds < 1 ? `${(seconds * 1000).toFixed(seconds < 0.1 ? 1 : 0)} ms` : `${seconds.toFixed(1)} s`;
}

/** @param {Point[]} points At least one. What is not known is NaN. */
export function plot(points) {
  const last = points[points.length - 1];
  const known = points.flatMap(({ best, bound }) => [best, bound]).filter(Number.isFinite);
  const least = known.reduce((a, b) => Math.min(a, b));
  const greatest = known.reduce((a, b) => Math.max(a, b));
  const right = WIDTH - MARGIN.right;
  const bottom = HEIGHT - MARGIN.bottom;
  const start = points[0].seconds;
  /** @param {number} seconds */
  const x = (seconds) => MARGIN.left + ((right - MARGIN.left) * (seconds - start)) / (last.seconds - start || 1);
  /** @param {number} value */
  const y = (value) => bottom - (bottom - MARGIN.top) * (greatest > least ? (value - least) / (greatest - least) : 0.5);

  const description = `Best ${last.best} and bound ${last.bound} after ${duration(last.seconds)}`;
  const chart = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description });
  for (const value of new Set([least, greatest])) {
    chart.append(
      svg("line", { class: "axis", x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, [value.toLocaleString("en")]),
    );
  }
  for (const seconds of new Set([start, last.seconds])) {
    chart.append(svg("text", { x: x(seconds), y: HEIGHT - 4, "text-anchor": "middle" }, [duration(seconds)]));
  }
  for (const [index, series] of /** @type {const} */ (["bound", "best"]).entries()) {
    const steps = points.filter((point) => Number.isFinite(point[series]));
    const moves = steps.map((point, at) => `${at ? "H" : "M"}${x(point.seconds)}${at ? "V" : " "}${y(point[series])}`);
    const label = steps.length ? `${series} ${last[series].toLocaleString("en")}` : "";
    chart.append(
      svg("path", { class: series, d: moves.join("") }),
      svg("text", { class: series, x: right + 10, y: HEIGHT / 2 - 16 * index }, [label]),
    );
  }
  const improvements = points.filter(({ best }, at) => Number.isFinite(best) && (!at || best !== points[at - 1].best));
  for (const { seconds, best } of improvements.slice(-100)) {
    chart.append(svg("circle", { class: "best", cx: x(seconds), cy: y(best), r: 3 }));
  }
  return chart;
}
