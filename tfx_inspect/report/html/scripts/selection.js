// Which rows pass the filters, and in what order.

import { countOf, kindOf, NON_FINITE } from "./cells.js";
import { byName } from "./format.js";
import { labelsOf } from "./pictures.js";
import { MISSING, NAN } from "./view.js";

export const ADDRESS = { id: "address", name: "index" }; // Sorts as if it were a feature.
const WORD = "[\\p{L}\\p{M}\\p{Nd}_]";

/** @param {View} view */
export function rowsOfSplit(view) {
  const { split } = view.state;
  return view.data.rows.filter((row) => split === null || row.split === split);
}

/** @param {View} view */
export function selectedRows(view) {
  return view.answer?.rows ?? (view.needsKernel ? [] : heldRows(view));
}

/**
 * Those of the report's own rows that pass. A finding's come in its order, each by its twin.
 * @param {View} view
 */
function heldRows(view) {
  const { split, bins, finding, label, token, faulty, sort } = view.state;
  const query = view.state.query.trim().toLowerCase();
  const word = token && tokenPattern(token.text);
  const picturesOf = (row, feature) => row.cells[feature.id]?.pictures ?? [];
  const rows = (finding?.rows ?? view.data.rows).filter(
    (row) =>
      (split === null || row.split === split) &&
      [...bins].every(([feature, bin]) => inBin(row.cells[feature.id], bin)) &&
      (!query || searchText(row).includes(query)) &&
      (!token || row.cells[token.feature.id]?.values.some((text) => word.test(text))) &&
      (!label || picturesOf(row, label.feature).some((p) => labelsOf(p).includes(label.text))) &&
      (!faulty || picturesOf(row, faulty).some((p) => pictureFault(view, row, faulty, p))),
  );
  return sort ? sortedRows(view, rows, sort) : rows;
}

// The lower case of a dotted capital I is two characters, which a pattern would not match with it.
const literally = (text) =>
  text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll("i\u0307", "(?:i\u0307|\u0130)");

// A line break shows as \n, whose "n" is no part of the next word.
const ESCAPE = "\\\\(?:[tnr]|x[0-9a-f]{2}|u[0-9a-f]{4})";

function tokenPattern(text) {
  return new RegExp(`(?:(?<!${WORD})|(?<=${ESCAPE}))${literally(text)}(?!${WORD})`, "iu");
}

/**
 * What to mark in a feature's values: the chosen token, or else what was searched for.
 * @param {View} view @param {Feature} feature
 */
export function markPattern(view, feature) {
  const { token, query } = view.state;
  if (token && token.feature === feature) return tokenPattern(token.text);
  return query.trim() ? new RegExp(literally(query.trim()), "iu") : null;
}

/** @param {Cell} cell */
function inBin(cell, bin) {
  if (bin === MISSING) return !cell?.values.length;
  if (bin === NAN)
    return cell && [...cell.values, ...Object.values(cell.non_finite ?? {})].includes(NAN);
  return cell?.bins.includes(bin);
}

/** @param {Row} row */
function searchText(row) {
  row.searchText ??= Object.values(row.cells)
    .flatMap((cell) => cell.values.filter((_, position) => !cell.binary?.includes(position)))
    .concat(Object.values(row.cells).flatMap((cell) => cell.text ?? cell.names ?? []))
    .concat(row.outline ?? [], row.remark ?? [])
    .join("\n")
    .toLowerCase();
  return row.searchText;
}

/**
 * Lists sort by length and opaque bytes by size. Null, for what is missing, sorts last.
 * @param {View} view @param {Feature} feature @param {Row} row
 */
function sortKey(view, feature, row) {
  if (feature === ADDRESS) return `${row.split} ${view.data.files[row.file].name} ${row.index}`;
  const cell = row.cells[feature.id];
  if (!cell?.values.length) return null;
  if (cell.clips) return cell.clips[0].seconds;
  if (feature.role === "tokens") return cell.token_count;
  if (feature.list) return countOf(cell);
  if (cell.binary) return cell.sizes[0];
  const [value] = cell.values;
  const kind = kindOf(feature, cell);
  if (kind === "int") return BigInt(value);
  if (kind === "float") return value === "NaN" ? null : Number(value.replace("inf", "Infinity"));
  return value;
}

/** @param {View} view @param {Row[]} rows */
function sortedRows(view, rows, { feature, direction }) {
  const sign = direction === "ascending" ? 1 : -1;
  const order = (a, b) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const texts = Number(typeof a === "string") - Number(typeof b === "string");
    if (texts) return texts;
    return sign * (typeof a === "string" ? byName(a, b) : Number(a > b) - Number(a < b));
  };
  return rows
    .map((row) => ({ key: sortKey(view, feature, row), row }))
    .sort((a, b) => order(a.key, b.key))
    .map(({ row }) => row);
}

/**
 * The chosen finding, or else the row's errors and warnings, worst first.
 * @param {View} view @param {Row} row
 */
export function findingsOf(view, row) {
  const chosen = view.state.finding;
  if (chosen && view.answer) return [chosen];
  return (row.findings ?? []).filter((each) =>
    chosen ? each === chosen : each.severity !== "info",
  );
}

// A finding may name several features, of which a record has the fault in only some.
const FAULT_TESTS = new Map([
  ["missing-values", (cell) => inBin(cell, MISSING)],
  ["non-finite", (cell) => cell?.non_finite || cell?.values.some((text) => NON_FINITE.has(text))],
]);

/** @param {View} view @param {Row} row @param {Feature} feature */
export function findingAt(view, row, feature) {
  const isHere = ({ code, features }) =>
    features.includes(feature.id) &&
    (!FAULT_TESTS.has(code) || FAULT_TESTS.get(code)(row.cells[feature.id]));
  return findingsOf(view, row).find(isHere);
}

/**
 * What is wrong with a picture, as a severity and a message, or nothing.
 * @param {View} view @param {Row} row @param {Feature} feature @param {Picture} picture
 */
export function pictureFault(view, row, feature, picture) {
  const message = picture.error ?? picture.box_fault;
  const shown = [feature, ...(feature.drawn ?? []).map((id) => view.data.features[id])];
  const [finding] = shown
    .map((each) => findingAt(view, row, each))
    .filter((each, at) => each && (at === 0 || each.blamed));
  if (!message) return finding?.code === "bad-box" && isElsewhere(row, feature) ? null : finding;
  const severity = finding?.severity ?? (picture.error ? "error" : "warning");
  return { severity, message, code: finding?.code };
}

/**
 * Whether another of the record's pictures is the one with the bad box.
 * @param {Row} row
 */
const isElsewhere = (row, { id }) => row.cells[id].pictures.some((each) => each.box_fault);
