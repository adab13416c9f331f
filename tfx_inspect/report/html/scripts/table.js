// The table of records, with a chart of the whole data in each column header.

import { briefCell, highlighted, isSet } from "./cells.js";
import { headerChart } from "./charts.js";
import { inBatches, splitColor } from "./controls.js";
import { h, icon, severityIcon } from "./dom.js";
import { reasonTag } from "./filters.js";
import { counted, shareText } from "./format.js";
import { itemForKey, roving } from "./keyboard.js";
import { ADDRESS, findingAt, markPattern } from "./selection.js";
import { MISSING, NAN } from "./view.js";

const CELLS_AT_ONCE = 6000;

/** @param {Feature} feature */
function nextSort(sort, feature) {
  if (sort?.feature !== feature) return { feature, direction: "ascending" };
  return sort.direction === "ascending" ? { feature, direction: "descending" } : null;
}

/** @param {View} view @param {Feature} feature */
function gapButtons(view, feature) {
  const gaps = view.answer?.gaps?.[feature.id];
  const totals = [feature.missing, feature.nan, feature.values].map((each) => view.total(each));
  const [missing, nan, values] = gaps ?? totals;
  const button = (bin, title, count, whole, noun) => {
    const attributes = {
      "data-key": `${bin}-${feature.id}`,
      "data-tip": `${title}\n${counted(count, noun)}`,
      "aria-pressed": view.state.bins.get(feature) === bin,
      onclick: () => view.toggleBin(feature, bin),
    };
    return count > 0 && h("button.missing", attributes, `${shareText(count, whole)} ${bin}`);
  };
  return [
    button(MISSING, "Absent or empty", missing, gaps ? view.answer.count : view.records, "record"),
    button(NAN, "Not a number", nan, values, "value"),
  ];
}

/** @param {View} view @param {Feature} feature */
function sortableHeader(view, feature, attributes, mark = null, ...details) {
  const { sort } = view.state;
  const direction = sort?.feature === feature ? sort.direction : null;
  const sorter = {
    title: `Sort by ${feature.name}`,
    "data-key": `sort-${feature.id}`,
    onclick: () => view.set({ sort: nextSort(sort, feature) }),
  };
  const name = h(
    "button.name",
    sorter,
    h("bdi", feature.name || '""'),
    mark,
    direction && icon(direction),
  );
  return h("th", { scope: "col", "aria-sort": direction, ...attributes }, name, details);
}

/** @param {View} view @param {Feature} feature */
function columnHeader(view, feature) {
  const [finding] = feature.findings;
  return sortableHeader(
    view,
    feature,
    { "data-role": feature.role, "data-list": feature.list },
    finding && finding.severity !== "info" && severityIcon(finding.severity),
    h("div.type", h("span", feature.type), gapButtons(view, feature)),
    feature.chart && h("div.spark", headerChart(view, feature)),
  );
}

/** Left and right move between columns. Down enters a column's chart, and up leaves it. */
function headerKey(items, from, key) {
  const inColumn = items.filter((item) => item.closest("th") === from.closest("th"));
  const [name, ...rest] = inColumn;
  if (key === "ArrowDown") return inColumn[inColumn.indexOf(from) + 1];
  if (key === "ArrowUp") return name;
  return itemForKey(
    from === name ? items.filter((item) => item.matches(".name")) : rest,
    from,
    key,
  );
}

/**
 * The records that are shown just before their twins.
 * @param {View} view
 */
function originalsOnShow(view) {
  const { finding, sort } = view.state;
  return finding?.originals.size && !sort && !view.answer ? finding.originals : null;
}

/** @param {View} view @param {Row} row */
export function addressView(view, row) {
  const { splits, files } = view.data;
  const originals = originalsOnShow(view);
  const inSplit = splits.length > 1 ? ` in ${splits[row.split].name}` : "";
  const role = originals && h("span.tag", (originals.has(row) ? "first" : "twin") + inSplit);
  const label = `Open record ${row.index} of ${files[row.file].name}`;
  return h(
    "button.address",
    {
      "aria-label": label,
      title: label,
      "data-key": `row-${row.file}-${row.index}`,
      tabindex: -1,
    },
    splits.length > 1 &&
      h("span.dot", { style: splitColor(row.split), title: splits[row.split].name }),
    String(row.index),
    role || reasonTag(row),
  );
}

/** @param {Feature} feature */
function isNumeric(feature) {
  return !feature.list && !feature.layout && (feature.kind === "int" || feature.kind === "float");
}

/**
 * What a cleaning did with a record, and the input file that its index counts in.
 * @param {View} view @param {Row} row
 */
function remarkView(view, row) {
  const file = view.data.files[row.file];
  const place = h(
    "div.aside",
    { title: file.name },
    h("bdi", file.name.split("/").slice(-2).join("/")),
  );
  return h("td.remark", h("bdi", row.remark), place);
}

/** Browsers leave a focused header that shows at all where it is, even under the index column. */
function revealColumn({ target }) {
  const [header, scroller] = [target.closest("th"), target.closest(".scroller")];
  const corner = header.parentElement.firstChild;
  if (header === corner || !target.matches(":focus-visible")) return;
  const { left, right } = header.getBoundingClientRect();
  const end = scroller.getBoundingClientRect().left + scroller.clientWidth;
  scroller.scrollLeft += Math.min(
    left - corner.getBoundingClientRect().right,
    Math.max(0, right - end),
  );
}

/** @param {View} view @param {Row} row @param {Row[]} rows @param {Feature[]} columns */
function tableRow(view, row, rows, columns, withOutline) {
  const cell = (feature) => {
    const finding = findingAt(view, row, feature);
    const attributes = { "data-level": finding?.severity, title: finding?.message };
    const brief = (cells) => briefCell(feature, cells[feature.id], markPattern(view, feature));
    const arrow = () => h("span.aside", { "aria-label": "set to" }, "→");
    return h(
      isNumeric(feature) ? "td.numeric" : "td",
      attributes,
      isSet(row, feature)
        ? h("div.change", brief(row.cells), arrow(), brief(row.after))
        : brief(row.cells),
    );
  };
  const onclick = ({ target }) => {
    const feature = columns[target.closest("td")?.cellIndex - (row.remark ? 2 : 1)];
    line.querySelector("button").focus({ preventScroll: true });
    view.set({ open: { row, rows, feature } });
  };
  const outline =
    row.outline != null && h("pre.clamp", highlighted(row.outline, markPattern(view, null)));
  const line = h(
    "tr",
    { onclick, "data-original": originalsOnShow(view)?.has(row) },
    h("th", { scope: "row" }, addressView(view, row)),
    row.remark && remarkView(view, row),
    outline ? columns.map(() => h("td")) : columns.map(cell),
    withOutline && h("td", outline),
  );
  return Object.assign(line, { row });
}

/** @param {View} view @param {Row[]} rows @param {Feature[]} columns */
export function recordsTable(view, rows, columns) {
  const withOutline = [...view.data.rows, ...rows].some((row) => row.outline != null);
  const head = h(
    "thead",
    { onfocusin: revealColumn },
    h(
      "tr",
      sortableHeader(view, ADDRESS, { class: "corner" }),
      view.data.rows[0]?.remark &&
        h("th", { scope: "col" }, h("div.name", "reason"), h("div.type", "and input file")),
      columns.map((feature) => columnHeader(view, feature)),
      withOutline &&
        h(
          "th.payload",
          { scope: "col" },
          h("div.name", "payload"),
          h("div.type", "not an Example"),
        ),
    ),
  );
  const body = h("tbody");
  const size = Math.floor(CELLS_AT_ONCE / (columns.length + 1));
  const more = inBatches(body, rows, size, (row) =>
    tableRow(view, row, rows, columns, withOutline),
  );
  roving(head, "button", { pick: headerKey });
  roving(body, "button");
  return [h("table.records", { "aria-label": "Records" }, head, body), more];
}
