// The Groups tab: a row for each feature and a column for each group, on shared bins and scales.

import { barMarks, binsOf, countIn, seriesOf, tallestShare } from "./charts.js";
import { emptyNotice, inBatches, menu, searchBox, splitColor } from "./controls.js";
import { h, put } from "./dom.js";
import { about, binLabel, counted, grouped, labelsOfChart, shareText, UNITS } from "./format.js";
import { roving } from "./keyboard.js";
import { sum } from "./view.js";

const GROUP_ROWS_AT_ONCE = 30;

/**
 * A group's bars, as shares of its own values.
 * @param {Feature} feature
 */
function groupChart(feature, series, { bins, beyond }, tallest) {
  const outside = feature.chart.categories ? "other" : "outlier";
  const bar = (bin) => {
    const count = countIn(series, bin);
    const figure = `${about(series.approximate)}${grouped(count)} (${shareText(count, series.total)})`;
    const selector = `button.bar${beyond(bin) ? `.${outside}.${bin < 0 ? "low" : "high"}` : ""}`;
    const tip = `${binLabel(feature, bin)}\n${series.name}: ${figure}`;
    return h(
      selector,
      { "data-tip": tip, "aria-label": tip, tabindex: -1 },
      barMarks([series], bin, tallest),
    );
  };
  const label = `Chart of ${feature.name} in ${series.name}`;
  return h("div.spark", h("div.columns", { role: "group", "aria-label": label }, bins.map(bar)));
}

/** @param {View} view @param {Feature} feature */
function groupCharts(view, feature) {
  const { names } = view.data.groups;
  const allSeries = names.map((name, at) => seriesOf(feature, [at], name, splitColor(0)));
  const layout = binsOf(feature, allSeries);
  const scaled = layout.bins.filter((bin) => feature.chart.categories || !layout.beyond(bin));
  const tallest = tallestShare(allSeries, scaled) || 1;
  return allSeries.map(
    (series) => series.total > 0 && groupChart(feature, series, layout, tallest),
  );
}

/**
 * What the bars stand for, from left to right.
 * @param {Feature} feature
 */
function groupAxis(feature) {
  const { categories } = feature.chart;
  if (categories) return categories.map((_, bin) => binLabel(feature, bin)).join(", ");
  const { low, high } = labelsOfChart(feature).ticks;
  return `${low} to ${high} ${UNITS[feature.chart.measure] ?? ""}`;
}

/** @param {View} view @param {Feature} feature */
function groupRow(view, feature, inFull) {
  const charts = feature.chart ? groupCharts(view, feature) : [];
  const lines = inFull ? feature.figures : feature.headline;
  const cell = (_, at) =>
    h(
      "td",
      charts[at],
      lines.map(
        ([label, ...texts]) =>
          texts[at] &&
          h("div.pair", { title: `${label}: ${texts[at]}` }, h("span", label), h("bdi", texts[at])),
      ),
    );
  const axis = feature.chart && groupAxis(feature);
  return h(
    "tr",
    { tabindex: -1 },
    h(
      "th",
      { scope: "row" },
      h("div.name", h("bdi", feature.name || '""')),
      h("div.type", feature.type),
      axis && h("div.type.bins", { title: axis }, h("bdi", `bars: ${axis}`)),
    ),
    view.data.groups.names.map(cell),
  );
}

/** @param {View} view */
export function groupsPanel(view) {
  const { about: description, names, records, features } = view.data.groups;
  let inFull = false;
  const search = searchBox("Search features", draw);
  const scroller = h("div.scroller.grid", { tabindex: 0 });
  const heading = (name, at) =>
    h(
      "th",
      { scope: "col" },
      h("div.name", { title: name }, h("bdi", name)),
      h("div.type", `${counted(records[at], "record")} · ${shareText(records[at], sum(records))}`),
    );

  function draw() {
    const wanted = search.input.value.toLowerCase();
    const shown = features.filter((feature) => feature.name.toLowerCase().includes(wanted));
    const body = h("tbody");
    const more = inBatches(body, shown, GROUP_ROWS_AT_ONCE, (f) => groupRow(view, f, inFull));
    const head = h("thead", h("tr", h("th.corner", "feature"), names.map(heading)));
    const nothing = wanted && !shown.length && emptyNotice("No feature has that name.");
    put(scroller, h("table.records.groups", head, roving(body, "button")), more, nothing);
  }

  const detail = menu("Figures", ["Main", "All"], (chosen) => {
    inFull = chosen === 1;
    draw();
  });
  draw();
  return [h("div.toolbar", search, detail, h("p.status", description)), scroller];
}
