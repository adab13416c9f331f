// Says which filters are on, and how the rows on show relate to the whole data.

import { countIn, mergedSeries } from "./charts.js";
import { findingNote } from "./checks.js";
import { h, icon } from "./dom.js";
import { about, counted, grouped, shortBinLabel } from "./format.js";
import { liveStatus, progressView } from "./live.js";
import { rowsOfSplit } from "./selection.js";
import { MISSING, NAN } from "./view.js";

const PICKED = {
  finding: "Not sampled: added because a finding names it",
  rare: "Not sampled: added because it holds a rare value",
  extreme: "Not sampled: added because it holds an extreme value",
};

export const NO_ANSWER = "No records for this filter yet";

export function reasonTag({ reason }) {
  return reason in PICKED && h("span.tag", { title: PICKED[reason] }, reason);
}

/**
 * The filters that have no control of their own on the Records tab, or else on the Images tab.
 * @param {View} view
 */
export function filterChips(view, inRecords = true) {
  const { bins, finding, label, token, faulty, query, where } = view.state;
  const chip = (name, value, onclick) =>
    h(
      "button.chip",
      { onclick, "aria-label": `Remove filter ${name}: ${value}` },
      h("bdi", name),
      h("b", h("bdi", value)),
      icon("close"),
    );
  return [
    finding && chip("finding", finding.code, () => view.set({ finding: null })),
    !inRecords && query && chip("search", query, () => view.set({ query: "" })),
    !inRecords && where && chip("where", where, () => view.set({ where: "" })),
    inRecords && label && chip("label", label.text, () => view.set({ label: null })),
    token && chip("token", token.text, () => view.set({ token: null })),
    inRecords && faulty && chip(faulty.name, "faulty", () => view.set({ faulty: null })),
    [...bins].map(([feature, bin]) =>
      chip(feature.name, shortBinLabel(feature, bin), () => view.toggleBin(feature, bin)),
    ),
  ];
}

/**
 * How many records of the whole data pass the filters, where a single chart can tell.
 * @param {View} view
 */
function matchesInData(view) {
  const { bins, finding, query, label, token, faulty } = view.state;
  if (bins.size !== 1 || finding || query || label || token || faulty) return null;
  const [[feature, bin]] = bins;
  if (bin === MISSING) return counted(view.total(feature.missing), "such record");
  if (bin === NAN) return counted(view.total(feature.nan), "such value");
  const [series] = mergedSeries(view, feature);
  const noun = feature.chart.of_values ? "such value" : "such record";
  return about(series.approximate) + counted(countIn(series, bin), noun);
}

/** @param {View} view */
function originText(view, held) {
  if (view.data.preview) return view.data.origin;
  if (held.length === view.records) return null;
  const added = held.filter((row) => row.reason in PICKED).length;
  if (added === held.length) return null;
  const sample = `a random sample of ${grouped(held.length - added)}, seed ${view.data.seed}`;
  return added ? `${sample}, and ${grouped(added)} picked as rare, extreme or faulty` : sample;
}

/** @param {View} view */
export function statusLine(view, shown) {
  if (view.state.answer?.error) return h("b", "No selection");
  if (view.answer) return [liveStatus(view), progressView(view)];
  if (view.needsKernel) return [h("b", NO_ANSWER), progressView(view)];
  const held = rowsOfSplit(view);
  const { records } = view;
  const count =
    records === null
      ? counted(shown, "record")
      : `${grouped(shown)} of ${counted(records, "record")}`;
  let detail = originText(view, held);
  if (view.isFiltered) {
    const matches = matchesInData(view);
    detail = `filtered from the ${grouped(held.length)} in this report`;
    if (matches) detail += `; the data has ${matches}`;
  }
  return [h("b", `Showing ${count}`), detail && ` · ${detail}`, progressView(view)];
}

/**
 * The chosen finding's message. A live list has only the copies, so it offers their twins.
 * @param {View} view
 */
export function findingBanner(view) {
  const { finding, twins, live } = view.state;
  if (!finding) return null;
  const note = findingNote(finding);
  const onclick = () => view.set({ twins: !twins, open: null });
  const words = twins ? "Show them all" : "Show twins";
  if (live && finding.originals.size) {
    note.append(h("button.plain", { onclick, "data-key": "twins" }, words));
  }
  return note;
}
