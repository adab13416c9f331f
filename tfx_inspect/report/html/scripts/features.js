// The Features tab: a card of statistics for each feature, with the splits overlaid.

import { overlayChart } from "./charts.js";
import { emptyNotice, figuresTable, inBatches, menu, searchBox, splitDot } from "./controls.js";
import { h, icon, put } from "./dom.js";
import { byName, counted, grouped } from "./format.js";
import { featuresNamed } from "./records.js";

const CARDS_AT_ONCE = 30;
const OVERLAID_SPLITS = 6;

/** @param {View} view */
export const overlaidSplits = (view) => view.splits.slice(0, OVERLAID_SPLITS);

/** @param {View} view @param {Feature} feature */
function featureCard(view, feature) {
  const splits = overlaidSplits(view);
  const badge = (finding) =>
    h(
      "button.badge",
      { "data-level": finding.severity, title: finding.message, onclick: () => showBadge(finding) },
      icon(finding.severity),
      finding.code,
    );
  const showBadge = (finding) =>
    view.hasRecordsOf(finding) || view.isTraced(finding)
      ? view.showFinding(finding)
      : view.showChecks("li.check", view.data.findings.indexOf(finding));
  return h(
    "article.card",
    { tabindex: -1 },
    h("div.card-head", h("h2", h("bdi", feature.name || '""')), h("span.type", feature.type)),
    feature.findings.length > 0 && h("div.badges", feature.findings.map(badge)),
    feature.layout && h("p.aside", feature.layout),
    feature.role === "empty" && h("p.aside", "No record has a value for this feature."),
    feature.chart && overlayChart(view, feature, splits),
    feature.figures
      ? figuresTable(view, feature.figures, splits, feature)
      : h("p.aside", "Its statistics were left out to keep this page small."),
  );
}

/** @param {View} view */
export function splitLegend(view) {
  const splits = overlaidSplits(view);
  if (splits.length < 2) return null;
  const rest = view.splits.length - splits.length;
  return h(
    "div.legend",
    splits.map((split) => h("span", splitDot(split), h("bdi", view.data.splits[split].name))),
    rest > 0 && h("span", `choose a split to see the other ${rest}`),
  );
}

/**
 * The share that is absent, empty or NaN.
 * @param {View} view @param {Feature} feature
 */
function lackingShare(view, feature) {
  const missing = view.total(feature.missing) / (view.records || 1);
  return missing + ((1 - missing) * view.total(feature.nan)) / (view.total(feature.values) || 1);
}

/** @param {View} view */
export function featuresPanel(view) {
  /** @type {[string, (a: Feature, b: Feature) => number][]} */
  const orders = [
    ["Trouble", (a, b) => b.trouble - a.trouble],
    ["Name", (a, b) => byName(a.name, b.name)],
    ["Missing", (a, b) => lackingShare(view, b) - lackingShare(view, a)],
  ];
  let order = 0;
  const search = searchBox("Search features", draw);
  const status = h("p.status", { role: "status" });
  const legend = h("div");
  const scroller = h("div.scroller.padded");

  function draw() {
    const name = search.input.value;
    const features = featuresNamed(view, name).sort(orders[order][1]);
    features.sort((a, b) => Number(b.name === name) - Number(a.name === name));
    const cards = h("div.cards", { style: { "--splits": String(overlaidSplits(view).length) } });
    const more = inBatches(cards, features, CARDS_AT_ONCE, (feature) => featureCard(view, feature));
    const count = counted(view.data.features.length, "feature");
    const basis = ` · statistics of all ${counted(view.records, "record")}`;
    put(status, h("b", name ? `${grouped(features.length)} of ${count}` : count), basis);
    put(legend, splitLegend(view));
    put(
      scroller,
      cards,
      more,
      !features.length && emptyNotice("No feature has that name.", "Show all", reset),
    );
  }

  function reset() {
    view.set({ feature: null });
  }

  view.watch(["feature"], () => (search.input.value = view.state.feature?.name ?? ""));
  view.watch(["split", "feature"], draw);
  const sorter = menu(
    "Sort by",
    orders.map(([name]) => name),
    (chosen) => {
      order = chosen;
      draw();
    },
  );
  return [h("div.toolbar", search, sorter, status, legend), scroller];
}
