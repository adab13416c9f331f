// The Text tab: lengths, top tokens, coverage, and tokens beside their source.

import { tokenViews } from "./cells.js";
import { fitLabels, overlayChart } from "./charts.js";
import { figuresTable, inBatches, menu, splitColor } from "./controls.js";
import { coverageChart } from "./coverage.js";
import { h, put } from "./dom.js";
import { overlaidSplits, splitLegend } from "./features.js";
import { about, counted, grouped, shareText } from "./format.js";
import { roving } from "./keyboard.js";
import { rowsOfSplit } from "./selection.js";
import { addressView } from "./table.js";

const TEXTS_AT_ONCE = 20;

/** @param {PageData} data */
export function textFeatures({ features, rows }) {
  return features.filter(
    (feature) =>
      feature.role === "text" &&
      (feature.text || rows.some((row) => row.cells[feature.id]?.tokens)),
  );
}

/** @param {View} view @param {Feature} feature */
function topTokens(view, feature, splits) {
  const [split] = splits.filter((each) => feature.text[each]?.top.length);
  if (split === undefined) return null;
  const { top, total, approximate } = feature.text[split];
  const bar = ([token, count]) =>
    h(
      "button.rank",
      {
        onclick: () => view.showRecords({ token: { feature, text: token } }),
        "data-tip": `${token}\n${about(approximate)}${shareText(count, total)} of tokens`,
      },
      h("bdi.label", token),
      h(
        "span.track",
        h("i", { style: { ...splitColor(split), "--size": `${(100 * count) / top[0][1]}%` } }),
      ),
      h("span.share", about(approximate) + grouped(count)),
    );
  const title = splits.length > 1 ? `Top tokens in ${view.data.splits[split].name}` : "Top tokens";
  return textCard(title, roving(fitLabels(h("div.ranks", top.map(bar))), "button"));
}

function textCard(title, ...children) {
  return h("article.card", h("div.card-head", h("h2", title)), children);
}

/** @param {View} view @param {Feature} feature */
function textCards(view, feature) {
  const splits = overlaidSplits(view);
  const figures = (name) => figuresTable(view, feature.text_figures[name], splits);
  return h(
    "div.cards.even",
    textCard("Length", feature.chart && overlayChart(view, feature, splits), figures("length")),
    topTokens(view, feature, splits),
    textCard(
      "Coverage by vocabulary size",
      view.data.splits.length > 1 && h("p.aside", "Tokens are ranked by their count in training."),
      coverageChart(view, feature, splits),
      figures("vocabulary"),
    ),
  );
}

/** @param {View} view @param {Feature} feature @param {Row} row @param {Row[]} rows */
function tokenLine(view, feature, row, rows) {
  const cell = row.cells[feature.id];
  const address = addressView(view, row);
  address.addEventListener("click", () => view.set({ open: { row, rows, feature } }));
  return h(
    "tr",
    h("th", { scope: "row" }, address),
    h("td", h("div.clamp.source", { dir: "auto" }, cell.values[0])),
    h("td", tokenViews(cell)),
  );
}

/** @param {View} view */
export function textPanel(view) {
  const features = textFeatures(view.data);
  let [feature] = features;
  const status = h("p.status", { role: "status" });
  const legend = h("div");
  const scroller = h("div.scroller.padded");

  function draw() {
    const rows = rowsOfSplit(view).filter((row) => row.cells[feature.id]?.tokens);
    const body = h("tbody");
    const more = inBatches(body, rows, TEXTS_AT_ONCE, (row) => tokenLine(view, feature, row, rows));
    const head = h(
      "thead",
      h(
        "tr",
        ["index", "Source", "Tokens"].map((name) => h("th", { scope: "col" }, name)),
      ),
    );
    const table = h(
      "table.tokenized",
      { "aria-label": "Tokens beside their source" },
      head,
      roving(body, "button"),
    );
    const basis = feature.text ? `statistics of all ${counted(view.records, "record")}, ` : "";
    put(status, h("b", h("bdi", feature.name)), ` · ${basis}tokens in lower case`);
    put(legend, feature.text && splitLegend(view));
    put(scroller, feature.text && textCards(view, feature), rows.length > 0 && table, more);
  }

  view.watch(["split"], draw);
  const choose = (chosen) => {
    feature = features[chosen];
    draw();
  };
  const chooser =
    features.length > 1 &&
    menu(
      "Feature",
      features.map((each) => each.name),
      choose,
    );
  return [h("div.toolbar", chooser, status, legend), scroller];
}
