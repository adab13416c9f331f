// How counts, shares, sizes and bins read. Stored values arrive as text and are never parsed
// for display, so an int64 stays exact.

import { MISSING, NAN } from "./view.js";

export const grouped = (number) => (number === 0 ? "0" : number.toLocaleString("en-US"));
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const about = (approximate) => (approximate ? "≈" : "");

/** Orders texts as people do, with 2 before 10. */
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** What follows a record's index. Only a TFRecord has a byte offset, and only a CSV row a line. */
export function placeText(offset, line) {
  if (offset != null) return ` · byte offset ${grouped(offset)}`;
  return line == null ? "" : ` · line ${grouped(line)}`;
}

export function shareText(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 0.1) return "<0.1%";
  if (share > 99.9 && share < 100) return ">99.9%";
  return `${Number(share.toFixed(1))}%`;
}

export function sizeText(size) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; size >= 999.5 && unit < units.length - 1; unit++) size /= 1000;
  return `${size.toFixed(unit === 0 || size >= 99.95 ? 0 : 1)} ${units[unit]}`;
}

export function roundedText(number, digits) {
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) {
    return Number(number.toPrecision(digits)).toExponential();
  }
  const notation = size >= 1e5 && digits < 7 ? "compact" : "standard";
  const whole = notation === "standard" && size >= 1 ? Math.floor(Math.log10(size)) + 1 : 0;
  const maximumSignificantDigits = Math.max(digits, whole);
  return numberFormat(notation, maximumSignificantDigits).format(number + 0);
}

const numberFormats = new Map();

/** Making a formatter costs far more than using one. */
export function numberFormat(notation, maximumSignificantDigits) {
  const key = notation + maximumSignificantDigits;
  if (!numberFormats.has(key)) {
    numberFormats.set(key, new Intl.NumberFormat("en-US", { notation, maximumSignificantDigits }));
  }
  return numberFormats.get(key);
}

/** The edges with as few digits as tell them apart. */
function edgeTexts(edges) {
  for (let digits = 3; ; digits++) {
    const texts = edges.map((edge) => roundedText(edge, digits));
    if (digits === 17 || new Set(texts).size === new Set(edges).size) return texts;
  }
}

export const UNITS = {
  count: "values",
  characters: "characters",
  bytes: "bytes",
  width: "px wide",
  tokens: "tokens",
  seconds: "seconds",
  norm: "in norm",
};

/**
 * The label of every bin, of those beyond the ends, and of the two ends of the axis.
 * @param {Chart} chart
 */
function chartLabels(chart) {
  if (chart.categories) return { bins: chart.categories, above: "other values" };
  const { edges, whole } = chart;
  const last = edges.length - 2;
  const exact = whole ? edges.map((edge, at) => (at > last ? Math.floor : Math.ceil)(edge)) : edges;
  const texts = whole ? exact.map(grouped) : edgeTexts(exact);
  const [low, middle, high] = edgeTexts([exact[0], exact[(last + 1) >> 1], exact.at(-1)]);
  const unit = chart.measure in UNITS ? ` ${UNITS[chart.measure]}` : "";
  const bins = edges.slice(0, -1).map((edge, bin) => {
    if (!whole) return edge === edges[bin + 1] ? texts[bin] : `${texts[bin]} to ${texts[bin + 1]}`;
    const end = exact[bin + 1] - (bin === last ? 0 : 1);
    return end <= exact[bin] ? texts[bin] : `${texts[bin]} to ${grouped(end)}`;
  });
  return {
    bins: bins.map((text) => text + unit),
    below: `below ${texts[0]}${unit}`,
    above: `above ${texts.at(-1)}${unit}`,
    ticks: { low, middle: last > 4 && last % 2 === 1 && middle, high },
  };
}

/** @param {Feature} feature */
export function labelsOfChart(feature) {
  feature.labels ??= chartLabels(feature.chart);
  return feature.labels;
}

/** @param {Feature} feature */
export function binLabel(feature, bin) {
  if (bin === MISSING || bin === NAN) return bin;
  const labels = labelsOfChart(feature);
  if (bin < 0) return labels.below;
  return bin < labels.bins.length ? labels.bins[bin] || '""' : labels.above;
}

/** Long texts that start alike lose most of that start, so that what tells them apart has room. */
export function toldApart(texts) {
  const shared = (a, b) => {
    let length = 0;
    while (length < a.length && a[length] === b[length]) length++;
    return length;
  };
  const starts = texts.map((text, at) =>
    Math.max(0, ...texts.map((other, position) => (position === at ? 0 : shared(text, other)))),
  );
  const long = texts.filter((text, at) => text.length > 24 && starts[at] > 18);
  const short = (text) => {
    const common = Math.min(...long.map((other) => shared(text, other)).filter((n) => n > 18));
    const start = Math.min(common, starts[texts.indexOf(text)]);
    const word = text.slice(0, Math.min(start, text.length - 2)).search(/[\p{L}\p{N}]{0,8}$/u);
    return `${text.slice(0, 7)}…${text.slice(word)}`;
  };
  return texts.map((text) => (long.includes(text) ? short(text) : text));
}

/** @param {Feature} feature */
export function shortBinLabel(feature, bin) {
  const labels = labelsOfChart(feature);
  labels.short ??= feature.chart.categories ? toldApart(labels.bins) : [];
  return labels.short[bin] || binLabel(feature, bin);
}
