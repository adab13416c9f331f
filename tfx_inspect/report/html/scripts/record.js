// The pane that shows one whole record, with its address and the Python that fetches it.

import { countOf, fullCell, isSet } from "./cells.js";
import { findingNote } from "./checks.js";
import { copyButton, iconButton, inBatches, splitDot } from "./controls.js";
import { h, isShown, put } from "./dom.js";
import { reasonTag, statusLine } from "./filters.js";
import { placeText, sizeText } from "./format.js";
import { orderedColumns } from "./records.js";
import { findingAt, findingsOf, markPattern } from "./selection.js";

const FIELDS_AT_ONCE = 200;

function rawValueView(source, { cells }) {
  const value = h("div", fullCell(source, cells[source.id], null));
  return h("dd.from", h("div", "from ", h("bdi", source.name || '""')), value);
}

/**
 * Where a record of Transform's output came from, or why that is not known.
 * @param {View} view @param {Row} row
 */
function rawPlace({ data }, row) {
  if (!data.transform || (!row.raw && !data.transform.rows.length)) return null;
  if (row.isRaw) return h("p.place", "A raw record, with what Transform's graph makes of it.");
  if (!row.raw) return h("p.place", "Its raw record is not known. The Transform tab has others.");
  return h(
    "p.place",
    `Made from record ${row.raw.index} of `,
    h("bdi", data.files[row.raw.file].name),
  );
}

/** @param {View} view @param {Row} row @param {Feature} feature */
function fieldView(view, row, feature, chosen) {
  const cell = row.cells[feature.id];
  const query = markPattern(view, feature);
  const whole = cell?.values.length && !cell.sizes && countOf(cell) === cell.values.length;
  const showStatistics = () => view.showFeature(feature);
  const name = h("bdi", feature.name || '""');
  const tall =
    cell?.pictures ||
    cell?.clips ||
    cell?.text ||
    cell?.steps ||
    cell?.values.join(", ").length > 44;
  return h(
    tall ? "div.entry.tall" : "div.entry",
    { "data-level": findingAt(view, row, feature)?.severity, "data-chosen": chosen },
    h("dt", name, h("span.type", feature.type)),
    h("dd", fullCell(feature, cell, query)),
    isSet(row, feature) &&
      h("dd.from", h("div", "set to"), h("div", fullCell(feature, row.after[feature.id], query))),
    row.raw && feature.sources?.map((source) => rawValueView(source, row.raw)),
    chosen &&
      h(
        "dd.actions",
        whole && copyButton(cell.values.join(", "), "Copy the value"),
        feature.figures && h("button.plain", { onclick: showStatistics }, "Statistics"),
      ),
  );
}

/** @param {DataFile} file */
function fetchingCode({ literal, address }, index) {
  const pick = address ? `.at(${address.slice(0, -1)}${index}${address.at(-1)})` : `[${index}]`;
  return `import tfx_inspect; tfx_inspect.load(${literal})${pick}`;
}

/** @param {View} view */
function recordBody(view, { row, feature = null }) {
  const file = view.data.files[row.file];
  const code = fetchingCode(file, row.index);
  const features = row.outline == null ? orderedColumns(view, "") : [];
  if (features.indexOf(feature) >= FIELDS_AT_ONCE) {
    features.unshift(...features.splice(features.indexOf(feature), 1));
  }
  const fields = h("dl.entries");
  const place = `index ${row.index}${placeText(row.offset, row.line)} · ${sizeText(row.size)}`;
  return h(
    "div.record-body",
    { tabindex: 0 },
    h("p.place", h("bdi", file.name), h("br"), place),
    h("div.snippet", h("code", code), copyButton(code, "Copy the Python that fetches this record")),
    rawPlace(view, row),
    row.remark && h("p.note", { "data-level": "info" }, h("bdi", row.remark)),
    findingsOf(view, row).map(findingNote),
    row.outline != null && h("pre.outline", row.outline),
    fields,
    inBatches(fields, features, FIELDS_AT_ONCE, (each) =>
      fieldView(view, row, each, each === feature),
    ),
  );
}

/**
 * A preview of one record needs no table.
 * @param {View} view
 */
export function loneRecordPanel(view) {
  const status = h("div.toolbar", h("p.status", { role: "status" }, statusLine(view, 1)));
  return [status, h("div.scroller", recordBody(view, { row: view.data.rows[0] }))];
}

/** @param {View} view */
function recordHead(view, open) {
  const { row, rows } = open;
  const at = rows.indexOf(row);
  const step = (name, label, to) =>
    iconButton(name, label, () => view.set({ open: { ...open, row: rows[to] } }), {
      disabled: !rows[to],
      "data-key": `${name}-record`,
    });
  return h(
    "div.record-head",
    h("h2", `Record ${row.index}`),
    view.data.splits.length > 1 &&
      h("span.split", splitDot(row.split), h("bdi", view.data.splits[row.split].name)),
    reasonTag(row),
    h("span.spacer"),
    step("previous", "Previous record", at - 1),
    step("next", "Next record", at + 1),
    iconButton("close", "Close the record", () => view.set({ open: null })),
  );
}

/** Where the pane hides nearly all else, Tab goes round within it. */
function keepFocusIn(pane, event) {
  const isCovering = pane.offsetWidth > 0.6 * pane.parentElement.offsetWidth;
  if (event.key !== "Tab" || !isCovering) return;
  const stops = [...pane.querySelectorAll("button:enabled, audio, [tabindex='0']")].filter(isShown);
  const [end, other] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
  if (event.target !== end && !(event.shiftKey && event.target === pane)) return;
  event.preventDefault();
  other.focus();
}

/** @param {View} view */
export function recordPane(view) {
  const pane = h("aside.record", { role: "dialog", "aria-label": "Record", tabindex: -1 });
  let opener = null;
  view.root.addEventListener("keydown", (/** @type {KeyboardEvent} */ { key }) => {
    if (key === "Escape" && view.state.open) view.set({ open: null });
  });
  pane.addEventListener("keydown", ({ key, target }) => {
    const name = { ArrowLeft: "previous", ArrowRight: "next" }[key];
    // A player seeks with these keys.
    if (name && !target.matches("audio")) pane.querySelector(`[data-key=${name}-record]`).click();
  });
  pane.addEventListener("keydown", (event) => keepFocusIn(pane, event));
  view.watch(["open"], () => {
    const { open } = view.state;
    const focused = /** @type {HTMLElement} */ (view.root.activeElement);
    const inside = pane.contains(focused);
    pane.hidden = !open;
    pane.parentElement?.toggleAttribute("data-open", Boolean(open));
    if (!open) put(pane); // Or a sound would play on.
    if (!open) return inside && opener?.focus({ preventScroll: true });
    if (!inside) opener = focused;
    const body = recordBody(view, open);
    put(pane, recordHead(view, open), body);
    const twin = inside && pane.querySelector(`[data-key="${focused.dataset.key}"]:enabled`);
    (twin || pane).focus({ preventScroll: true });
    const chosen = body.querySelector("[data-chosen]");
    if (chosen && chosen.offsetTop + 80 > body.clientHeight) body.scrollTop = chosen.offsetTop - 80;
  });
  return pane;
}
