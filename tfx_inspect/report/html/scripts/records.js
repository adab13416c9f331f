// The Records tab: search, filters, and a page of columns of the table.

import { emptyNotice, iconButton, searchBox } from "./controls.js";
import { h, put } from "./dom.js";
import { filterChips, findingBanner, statusLine } from "./filters.js";
import { grouped } from "./format.js";
import { recordPager, selectionLine, whereBox } from "./live.js";
import { rowsOfSplit, selectedRows } from "./selection.js";
import { recordsTable } from "./table.js";
import { FILTER_KEYS, NO_FILTERS } from "./view.js";

const COLUMNS_AT_ONCE = 40;

/**
 * What a chosen finding names comes first, then what tells records apart at a glance.
 * @param {View} view
 */
export function orderedColumns(view, name) {
  const named = new Set(view.state.finding?.features);
  const rank = (feature) => {
    if (named.has(feature.id)) return 0;
    if (feature.role === "image" || feature.role === "audio") return 1;
    if (feature.label) return 2;
    return feature.role === "text" || feature.role === "tokens" ? 3 : 4;
  };
  return featuresNamed(view, name).sort((a, b) => rank(a) - rank(b));
}

/** @param {View} view */
export function featuresNamed(view, name) {
  const wanted = name.trim().toLowerCase();
  return view.data.features.filter((feature) => feature.name.toLowerCase().includes(wanted));
}

function columnPager(first, total, turn) {
  if (total <= COLUMNS_AT_ONCE) return null;
  const last = Math.min(total, first + COLUMNS_AT_ONCE);
  return [
    `Features ${grouped(first + 1)}–${grouped(last)} of ${grouped(total)}`,
    iconButton("previous", "Previous features", () => turn(first - COLUMNS_AT_ONCE), {
      disabled: first === 0,
      "data-key": "previous-columns",
    }),
    iconButton("next", "Next features", () => turn(last), {
      disabled: last === total,
      "data-key": "next-columns",
    }),
  ];
}

/** @param {View} view */
function noRowsNotice(view) {
  if (view.state.progress || view.state.answer?.error || view.needsKernel) return null;
  if (!view.answer && !rowsOfSplit(view).length) {
    return emptyNotice("This report holds no record of this split.");
  }
  const hint = view.state.live ? "" : " In a notebook, tfx_inspect.explore searches all the data.";
  const text = view.answer
    ? "No record matches."
    : `None of the records in this report match.${hint}`;
  return emptyNotice(text, "Clear filters", () => view.set(NO_FILTERS));
}

/** @param {View} view */
export function recordsPanel(view) {
  let name = "";
  let first = 0;
  const search = searchBox("Search values", (query) => view.set({ query }));
  const finder = searchBox("Find a feature", (text) => turn(0, text));
  const chips = h("div.chips");
  const pager = h("div.pager");
  const banner = h("div");
  const status = h("p.status", { role: "status" });
  // Firefox would make it a tab stop.
  const scroller = h("div.scroller.grid", { tabindex: -1 });

  function turn(column, text = name) {
    [first, name] = [column, text];
    view.keepingFocus(draw);
    scroller.scrollLeft = 0;
  }

  let drawn = [];

  function drawStatus() {
    const noFeature = name && !orderedColumns(view, name).length && " · no feature has that name";
    put(status, statusLine(view, drawn.length), noFeature);
  }

  function draw() {
    const { query } = view.state;
    const rows = selectedRows(view);
    const columns = orderedColumns(view, name);
    const top = rows === drawn ? scroller.scrollTop : 0;
    drawn = rows;
    if (search.input.value !== query) search.input.value = query;
    put(chips, filterChips(view));
    put(pager, columnPager(first, columns.length, turn));
    put(banner, findingBanner(view));
    drawStatus();
    const table = recordsTable(view, rows, columns.slice(first, first + COLUMNS_AT_ONCE));
    put(scroller, table, !rows.length && noRowsNotice(view));
    scroller.scrollTop = top;
  }

  view.watch(["finding"], () => {
    if (!view.state.finding) return;
    [first, name, finder.input.value, scroller.scrollLeft] = [0, "", "", 0];
  });
  view.watch([...FILTER_KEYS, "sort", "answer", "twins"], draw);
  view.watch(["progress"], drawStatus);
  view.watch(["open"], () => {
    for (const line of scroller.querySelectorAll("tbody tr")) {
      line.ariaCurrent = line.row === view.state.open?.row ? "true" : null;
    }
  });
  const wide = view.data.features.length > 12;
  const boxes = [search, whereBox(view), wide && finder];
  const toolbar = h("div.toolbar", boxes, chips, status, recordPager(view), pager);
  return [toolbar, selectionLine(view), banner, scroller];
}
