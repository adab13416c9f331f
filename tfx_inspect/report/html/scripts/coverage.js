// The share of all tokens that training's commonest N cover, with N on a logarithmic axis.

import { splitColor } from "./controls.js";
import { h, svg } from "./dom.js";
import { about, grouped, numberFormat, shareText } from "./format.js";
import { roving } from "./keyboard.js";

/** @param {View} view @param {Feature} feature */
export function coverageChart(view, feature, splits) {
  const curves = splits
    .map((split) => ({ split, points: feature.text[split]?.coverage ?? [] }))
    .filter(({ points }) => points.length);
  if (!curves.length) return null;
  const span = Math.log10(Math.max(10, ...curves.map(({ points }) => points.at(-1)[0])));
  const x = (size) => (100 * Math.log10(Math.max(1, size))) / span;
  const line = ({ split, points }) =>
    svg("polyline", {
      points: points.map(([size, share]) => `${x(size)},${100 - 100 * share}`).join(" "),
      style: splitColor(split),
    });
  // One split's dots may cover another's, so each tells the figures of all.
  const figuresAt = (size) =>
    curves.flatMap(({ split, points }) => {
      const [, share] = points.find(([own]) => own === size) ?? [];
      if (share === undefined) return [];
      const figure = about(feature.text[split].approximate_coverage) + shareText(share, 1);
      return `${figure} of tokens in ${view.data.splits[split].name}`;
    });
  const dots = ({ split, points }) =>
    points.map(([size, share]) => {
      const tip = [`Top ${grouped(size)}`, ...figuresAt(size)].join("\n");
      const style = { ...splitColor(split), left: `${x(size)}%`, bottom: `${100 * share}%` };
      return h("button.point", { style, "data-tip": tip, "aria-label": tip });
    });
  const powers = Array.from({ length: Math.floor(span) + 1 }, (_, power) => 10 ** power);
  const tick = (size) =>
    h("span", { style: { left: `${x(size)}%` } }, numberFormat("compact", 1).format(size));
  const plot = h(
    "div.plot",
    { role: "group", "aria-label": "Coverage curve" },
    h("div.scale", "100%"),
    h(
      "div.curve",
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, curves.map(line)),
      curves.map(dots),
    ),
    h("div.axis.ticks", powers.map(tick)),
  );
  return roving(plot, "button");
}
