// Bar charts of the whole data. Bars are buttons, so they scale with the page and take focus.

import { splitColor } from "./controls.js";
import { h } from "./dom.js";
import {
  about,
  binLabel,
  counted,
  grouped,
  labelsOfChart,
  shareText,
  shortBinLabel,
  UNITS,
} from "./format.js";
import { roving } from "./keyboard.js";
import { sum } from "./view.js";

/**
 * Counts from the bin below the range to the one above it, summed over some splits.
 * @param {Feature} feature
 */
export function seriesOf(feature, splits, name, color) {
  const parts = splits.map((split) => feature.bars[split]).filter(Boolean);
  const counts = (parts[0] ?? []).map((_, slot) => sum(parts.map((part) => part[slot])));
  const approximate = splits.some((split) => feature.approximate?.includes(split));
  return { name, color, counts, approximate, total: sum(counts) };
}

/** @param {View} view @param {Feature} feature */
export function mergedSeries(view, feature) {
  return [seriesOf(feature, view.splits, null, splitColor(view.state.split ?? 0))];
}

/**
 * The counts among the records that a live query selects, or else among all.
 * @param {View} view @param {Feature} feature
 */
function selectedSeries(view, feature) {
  const [whole] = mergedSeries(view, feature);
  const counts = view.answer?.bars?.[feature.id];
  return [counts ? { ...whole, counts, approximate: false, total: sum(counts) } : whole];
}

/** @param {View} view @param {Feature} feature */
function overlaidSeries(view, feature, splits) {
  const named = view.data.splits.length > 1;
  return splits
    .map((split) =>
      seriesOf(feature, [split], named && view.data.splits[split].name, splitColor(split)),
    )
    .filter((series) => series.total);
}

export const countIn = (series, bin) => series.counts[bin + 1] ?? 0;
const shareIn = (series, bin) => countIn(series, bin) / (series.total || 1);

/**
 * The bins to draw. Those beyond the range appear only when they hold something.
 * @param {Feature} feature
 */
export function binsOf(feature, allSeries) {
  const { categories, edges } = feature.chart;
  const size = categories ? categories.length : edges.length - 1;
  const used = (bin) => allSeries.some((series) => countIn(series, bin));
  const bins = Array.from({ length: size + 2 }, (_, slot) => slot - 1);
  const beyond = (bin) => bin < 0 || bin === size;
  return { bins: bins.filter((bin) => !beyond(bin) || used(bin)), beyond };
}

/** @param {View} view @param {Feature} feature */
function binButton(view, feature, allSeries, bin, onpick, selector, ...children) {
  const lines = allSeries.map((series) => {
    const count = countIn(series, bin);
    const number = feature.chart.of_values ? counted(count, "value") : grouped(count);
    const figure = `${about(series.approximate)}${number} (${shareText(count, series.total)})`;
    return series.name ? `${series.name}: ${figure}` : figure;
  });
  const label = binLabel(feature, bin);
  const attributes = {
    "data-tip": [label, ...lines].join("\n"),
    "data-key": `bin-${feature.id}-${bin}`,
    "aria-label": `${label}: ${lines.join(", ")}`,
    "aria-pressed": view.state.tab === "records" ? view.state.bins.get(feature) === bin : null,
    onclick: () => onpick(bin),
  };
  return h(selector, attributes, children);
}

export function barMarks(allSeries, bin, tallest) {
  return allSeries.map((series) => {
    const size = `${Math.min(100, (100 * shareIn(series, bin)) / tallest)}%`;
    return h(countIn(series, bin) ? "i" : "i.zero", { style: { ...series.color, "--size": size } });
  });
}

export function tallestShare(allSeries, bins) {
  return Math.max(0, ...allSeries.flatMap((series) => bins.map((bin) => shareIn(series, bin))));
}

/** @param {Feature} feature */
function chartGroup(selector, feature, children) {
  return h(selector, { role: "group", "aria-label": `Chart of ${feature.name}` }, children);
}

/**
 * Upright bars. Outliers stand apart, and do not set the scale.
 * @param {View} view @param {Feature} feature
 */
function columnChart(view, feature, allSeries, onpick) {
  const { bins, beyond } = binsOf(feature, allSeries);
  const scaled = feature.chart.categories ? bins : bins.filter((bin) => !beyond(bin));
  const tallest = tallestShare(allSeries, scaled) || 1;
  const outside = feature.chart.categories ? "other" : "outlier";
  const bar = (bin) => {
    const selector = beyond(bin)
      ? `button.bar.${outside}.${bin < 0 ? "low" : "high"}`
      : "button.bar";
    return binButton(
      view,
      feature,
      allSeries,
      bin,
      onpick,
      selector,
      barMarks(allSeries, bin, tallest),
    );
  };
  return Object.assign(chartGroup("div.columns", feature, bins.map(bar)), { tallest });
}

/**
 * Level bars with their labels, for categories.
 * @param {View} view @param {Feature} feature
 */
function rankChart(view, feature, allSeries, onpick, withHeadings = false) {
  const { bins, beyond } = binsOf(feature, allSeries);
  const tallest = tallestShare(allSeries, bins) || 1;
  const bar = (bin) =>
    binButton(
      view,
      feature,
      allSeries,
      bin,
      onpick,
      beyond(bin) ? "button.rank.other" : "button.rank",
      [
        h("bdi.label", shortBinLabel(feature, bin)),
        h("span.track", barMarks(allSeries, bin, tallest)),
        allSeries.map((series) => h("span.share", shareText(countIn(series, bin), series.total))),
      ],
    );
  const heading = ({ name, color }) =>
    h("bdi.share", { title: name || null, style: color }, name || "share");
  const head = withHeadings && h("div.rank.headings", h("span.spacer"), allSeries.map(heading));
  return fitLabels(chartGroup("div.ranks", feature, [head, bins.map(bar)]));
}

export function fitLabels(ranks) {
  const lengths = [...ranks.querySelectorAll(".label")].map((label) => label.textContent.length);
  ranks.style.setProperty("--label", `${Math.max(...lengths) + 1}ch`);
  return ranks;
}

/**
 * The two ends of the range, with the unit or the middle edge between them.
 * @param {Feature} feature
 */
function axis(feature, allSeries, isLarge) {
  const { ticks, bins } = labelsOfChart(feature);
  if (bins.length === 1) return h("div.axis.single", h("span", bins[0]));
  const between = UNITS[feature.chart.measure] ?? (isLarge && ticks.middle);
  const hasOutliers = (bin) => isLarge && allSeries.some((series) => countIn(series, bin));
  return h(
    "div.axis",
    { "data-low": hasOutliers(-1), "data-high": hasOutliers(bins.length) },
    [ticks.low, between, ticks.high].map((text) => text && h("span", text)),
  );
}

/** @param {Feature} feature */
function outliersText(feature, allSeries) {
  const ends = [-1, feature.chart.edges.length - 1];
  const count = sum(allSeries.flatMap((series) => ends.map((bin) => countIn(series, bin))));
  const share = shareText(count, sum(allSeries.map((series) => series.total)));
  const approximate = allSeries.some((series) => series.approximate);
  if (!count) return approximate && "estimated";
  return `${about(approximate)}${counted(count, "outlier")} (${share})`;
}

/**
 * The small chart of a column header.
 * @param {View} view @param {Feature} feature
 */
export function headerChart(view, feature) {
  const allSeries = selectedSeries(view, feature);
  const [series] = allSeries;
  if (!series.total) return null;
  const onpick = (bin) => view.toggleBin(feature, bin);
  const { bins } = binsOf(feature, allSeries);
  if (!feature.chart.categories) {
    return [columnChart(view, feature, allSeries, onpick), axis(feature, allSeries, false)];
  }
  if (bins.length <= 3) return rankChart(view, feature, allSeries, onpick);
  return [columnChart(view, feature, allSeries, onpick), categoryAxis(feature, series)];
}

/**
 * Numbers run in order, so their ends say the most. Of strings, the commonest does.
 * @param {Feature} feature
 */
function categoryAxis(feature, series) {
  const { categories } = feature.chart;
  if (feature.role !== "category")
    return h("div.axis", h("span", categories[0]), h("span", categories.at(-1)));
  const [top] = [...categories.keys()].sort((a, b) => countIn(series, b) - countIn(series, a));
  const share = shareText(countIn(series, top), series.total);
  return h("div.axis", h("bdi", shortBinLabel(feature, top)), h("span", share));
}

/**
 * The large chart of a card, with the splits side by side as shares of their own totals.
 * @param {View} view @param {Feature} feature
 */
export function overlayChart(view, feature, splits) {
  const allSeries = overlaidSeries(view, feature, splits);
  if (!allSeries.length) return null;
  const onpick = (bin) =>
    view.hasRecords && !feature.isRaw && view.showRecords({ bins: new Map([[feature, bin]]) });
  if (feature.chart.categories)
    return roving(rankChart(view, feature, allSeries, onpick, true), "button");
  const columns = roving(columnChart(view, feature, allSeries, onpick), "button");
  const scale = [shareText(columns.tallest, 1), outliersText(feature, allSeries)];
  return h(
    "div.plot",
    h(
      "div.scale",
      scale.map((text) => h("span", text)),
    ),
    columns,
    axis(feature, allSeries, true),
  );
}
