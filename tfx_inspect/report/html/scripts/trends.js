// A figure over several spans, as a line within its usual band.

import { h, svg } from "./dom.js";
import { grouped, roundedText, shareText } from "./format.js";

function trendText(value, unit) {
  if (unit === "share") return shareText(value, 1);
  return unit === "count" ? grouped(Math.round(value)) : roundedText(value, 4);
}

/** The runs of neighbouring positions that pass a test. */
function runsOf(length, test) {
  const runs = [[]];
  for (let at = 0; at < length; at++) {
    if (test(at)) runs.at(-1).push(at);
    else if (runs.at(-1).length) runs.push([]);
  }
  return runs.filter((run) => run.length);
}

/** A band may be very wide while there are few spans, so most of it counts, and not all. */
function trendRange({ values, low, high }) {
  const ascending = (list) => list.filter((value) => value !== null).sort((a, b) => a - b);
  const [own, lows, highs] = [values, low, high].map(ascending);
  const fifth = Math.floor(lows.length / 5);
  const least = Math.min(own[0] ?? 0, lows[fifth] ?? Infinity);
  const most = Math.max(own.at(-1) ?? 0, highs.at(-1 - fifth) ?? -Infinity);
  return most > least ? [least, most] : [least, least + (Math.abs(least) || 1)];
}

/** @param {Trend} trend */
function trendChart(trend, names) {
  const { values, low, high, changed, unit } = trend;
  const [least, most] = trendRange(trend);
  const x = (at) => ((at + 0.5) / values.length) * 100;
  const y = (value) => Math.min(100, Math.max(0, 94 - (88 * (value - least)) / (most - least)));
  const points = (run, series) => run.map((at) => `${x(at)},${y(series[at])}`).join(" ");
  const bands = runsOf(values.length, (at) => low[at] !== null && high[at] !== null).map((run) =>
    svg("polygon", { points: `${points(run, high)} ${points([...run].reverse(), low)}` }),
  );
  const runs = runsOf(values.length, (at) => values[at] !== null);
  const lines = runs.map((run) => svg("polyline", { points: points([run[0], ...run], values) }));
  const marks = changed
    .filter((at) => values[at] !== null)
    .map((at) => h("i.mark", { style: { left: `${x(at)}%`, top: `${y(values[at])}%` } }));
  const tip = (at) =>
    [
      names[at],
      values[at] === null ? "Not known" : `${trend.title}: ${trendText(values[at], unit)}`,
      low[at] !== null && `Usual: ${trendText(low[at], unit)} to ${trendText(high[at], unit)}`,
    ]
      .filter(Boolean)
      .join("\n");
  const plot = h(
    "div.plot",
    { role: "img", "aria-label": tip(values.length - 1) },
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, bands, lines),
    marks,
  );
  // A year has too many spans to give each chart a column for each before it is pointed at.
  const addColumns = () =>
    plot.append(...values.map((_, at) => h("span", { "data-tip": tip(at) })));
  plot.addEventListener("pointerenter", addColumns, { once: true });
  const ends = (selector, texts) =>
    h(
      selector,
      texts.map((text) => h("bdi", text)),
    );
  return [
    ends("div.heights", [trendText(most, unit), trendText(least, unit)]),
    plot,
    ends("div.ends", [names[0], names.at(-1)]),
  ];
}

export function trendsView(trends, names, withFeature) {
  const figure = (trend) =>
    h(
      "figure.trend",
      h("figcaption", withFeature && trend.feature && h("b", h("bdi", trend.feature)), trend.title),
      trendChart(trend, names),
    );
  return h("div.trends", trends.map(figure));
}
