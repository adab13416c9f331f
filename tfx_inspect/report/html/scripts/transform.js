// The Transform tab: each feature before and after, with what was applied and some traced records.

import { briefCell } from "./cells.js";
import { overlayChart } from "./charts.js";
import { findingNote } from "./checks.js";
import { emptyNotice, figuresTable, inBatches, messageView, searchBox } from "./controls.js";
import { h, put } from "./dom.js";
import { overlaidSplits, splitLegend } from "./features.js";
import { counted, grouped } from "./format.js";
import { roving } from "./keyboard.js";
import { addressView } from "./table.js";
import { isOfTransform } from "./view.js";

const DERIVATIONS_AT_ONCE = 20;
const SOURCES_CHARTED = 2;
const TRACED_ROWS = 5;

/** @param {View} view @param {Feature} feature */
function sideView(view, feature, ...more) {
  const splits = overlaidSplits(view);
  return h(
    "div.side",
    h("div.card-head", h("h3", h("bdi", feature.name || '""')), h("span.type", feature.type)),
    feature.chart && overlayChart(view, feature, splits),
    feature.figures &&
      h("details", h("summary", "Figures"), figuresTable(view, feature.figures, splits, feature)),
    more,
  );
}

/** @param {Feature} feature */
function stepsView({ steps }) {
  const items = (steps.length ? steps : ["unchanged"]).map((step) => h("li", h("bdi", step)));
  return h("ol.applied", { "aria-label": "What was applied" }, items);
}

/**
 * Those of the feature's findings come first, but leave room for two ordinary ones.
 * @param {View} view @param {Feature} feature
 */
function tracedRowsOf(view, feature) {
  const own = new Set(feature.findings.flatMap((finding) => finding.traced));
  const all = view.data.transform.rows.filter((row) => view.splits.includes(row.split));
  const others = all.filter((row) => !own.has(row) && row.raw.reason !== "finding");
  const named = all.filter((row) => own.has(row));
  return [...named.splice(0, TRACED_ROWS - 2), ...others.splice(0, 2), ...named, ...others];
}

/** @param {View} view @param {Feature} feature */
function tracedTable(view, feature) {
  const rows = tracedRowsOf(view, feature);
  const sources = feature.sources.slice(0, SOURCES_CHARTED + 1);
  const line = (row) =>
    h(
      "tr",
      { onclick: () => view.set({ open: { row, rows, feature } }) },
      h("th", { scope: "row" }, addressView(view, row)),
      sources.map((source) => h("td", briefCell(source, row.raw.cells[source.id], null))),
      h("td.result", briefCell(feature, row.cells[feature.id], null)),
    );
  const heading = ({ name }) => h("th", { scope: "col" }, h("bdi", name || '""'));
  const head = h("tr", heading({ name: "raw record" }), [...sources, feature].map(heading));
  const body = roving(h("tbody", rows.slice(0, TRACED_ROWS).map(line)), "button");
  return rows.length > 0 && h("div.traced", h("table", h("thead", head), body));
}

/** @param {View} view @param {Feature} feature */
function derivationCard(view, feature) {
  const rest = feature.sources.slice(SOURCES_CHARTED).map(({ name }) => name);
  const before = feature.sources.slice(0, SOURCES_CHARTED).map((each) => sideView(view, each));
  return h(
    "article.card.derivation",
    { tabindex: -1, "aria-label": feature.name },
    feature.findings.filter(isOfTransform).map(findingNote),
    h(
      "div.sides",
      h(
        "div.before",
        before.length ? before : h("p.aside", "No raw feature is shown."),
        rest.length > 0 && h("p.aside", h("bdi", `and ${rest.join(", ")}`)),
      ),
      stepsView(feature),
      sideView(view, feature),
      tracedTable(view, feature),
    ),
  );
}

/** @param {View} view */
export function transformPanel(view) {
  const { about: basis, unused, note } = view.data.transform;
  const search = searchBox("Search either side", draw);
  const status = h("p.status", { role: "status" });
  const legend = h("div");
  const scroller = h("div.scroller.padded");
  const all = view.data.features.filter((feature) => feature.steps);

  function draw() {
    const wanted = search.input.value.toLowerCase();
    const fits = ({ name }) => name.toLowerCase().includes(wanted);
    const features = all.filter((feature) => [feature, ...feature.sources].some(fits));
    features.sort((a, b) => b.trouble - a.trouble);
    const isExact = ({ name }) => Number(name.toLowerCase() === wanted);
    features.sort((a, b) => isExact(b) - isExact(a));
    const cards = h("div.derivations");
    const more = inBatches(cards, features, DERIVATIONS_AT_ONCE, (f) => derivationCard(view, f));
    const count = counted(all.length, "feature");
    put(status, h("b", wanted ? `${grouped(features.length)} of ${count}` : count), ` · ${basis}`);
    put(legend, splitLegend(view));
    put(
      scroller,
      note && h("p.aside.preface", messageView(note)),
      cards,
      more,
      !features.length && emptyNotice("No feature has that name."),
      unused && h("p.aside.preface", h("bdi", `Nothing is made from ${unused}.`)),
    );
  }

  view.watch(["feature"], () => (search.input.value = view.state.feature?.name ?? ""));
  view.watch(["split", "feature"], draw);
  return [h("div.toolbar", search, status, legend), scroller];
}
