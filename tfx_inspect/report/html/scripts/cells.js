// A feature's values in one record: briefly for the table, and in full for the record pane.

import { h } from "./dom.js";
import { counted, grouped, sizeText } from "./format.js";
import { channelViews, pictureLegend, pictureSize, pictureView } from "./pictures.js";
import { briefClip, fullClip } from "./sounds.js";

const BRIEF_VALUES = 4;
const BRIEF_PICTURES = 3;
const BRIEF_CHARACTERS = 400;
export const NON_FINITE = new Set(["NaN", "inf", "-inf"]);

/** @param {Cell} cell */
export const countOf = (cell) => cell.count ?? cell.values.length;
/** @param {Feature} feature @param {Cell} cell */
export const kindOf = (feature, cell) => cell.kind ?? feature.kind;
const kindName = (kind) => (kind === "int" ? "int64" : kind);

/**
 * Whether a cleaning changed this cell, in which case `row.after` has the new one.
 * @param {Row} row @param {Feature} feature
 */
export const isSet = (row, feature) => Boolean(row.after) && feature.id in row.after;

/**
 * The marker of a cell that holds no value, or null if it holds one.
 * @param {Feature} feature @param {Cell} cell
 */
function gapView(feature, cell) {
  if (!cell) return h("span.gap.absent", { title: "The record has no such key" }, "absent");
  if (countOf(cell) || cell.step_count) return null;
  if (kindOf(feature, cell) === "none" && !feature.sequence) {
    return h(
      "span.gap.kindless",
      { title: "The key is there, with no kind and no list" },
      "no kind",
    );
  }
  return h("span.gap.empty", { title: "The key is there, with an empty list" }, "[ ] empty");
}

/** `query` is a pattern to mark, or null. */
export function highlighted(text, query) {
  const match = query?.exec(text);
  if (!match) return text;
  return [
    text.slice(0, match.index),
    h("mark", match[0]),
    text.slice(match.index + match[0].length),
  ];
}

/** A long text starts near its first match, which the clamp would otherwise hide. */
function excerpt(text, query) {
  const at = query ? text.search(query) : -1;
  const start = at > 60 ? at - 30 : 0;
  const end = start + BRIEF_CHARACTERS;
  return (start ? "…" : "") + text.slice(start, end) + (end < text.length ? "…" : "");
}

/** @param {Feature} feature @param {Cell} cell */
function valueView(feature, cell, position, query, brief) {
  const text = cell.values[position];
  if (cell.binary?.includes(position)) return h("span.binary", text);
  if (kindOf(feature, cell) !== "bytes") {
    const name = cell.names?.[position];
    return [
      h(NON_FINITE.has(text) ? "span.nan" : "span.number", highlighted(text, query)),
      name && [" ", h("bdi.class", highlighted(name, query))],
    ];
  }
  if (!text.trim()) return h("span.blank", { title: "A blank string" }, `"${text}"`);
  const size = !brief && cell.sizes?.[position];
  return [
    h("bdi.string", highlighted(brief ? excerpt(text, query) : text, query)),
    size && h("span.tag", `cut from ${sizeText(size)}`),
  ];
}

/** @param {Feature} feature @param {Cell} cell */
function listView(feature, cell, start, end, query, brief) {
  const positions = [...cell.values.keys()].slice(start, end);
  return positions.map((position) => [
    position > start && h("span.comma", ", "),
    valueView(feature, cell, position, query, brief),
  ]);
}

/**
 * NaN and infinities that lie past the values on show.
 * @param {Cell} cell
 */
function laterFaults(cell, shown) {
  const held = cell.values.map((text, position) => [position, text]).slice(shown);
  return [...held, ...Object.entries(cell.non_finite ?? {})]
    .filter(([, text]) => NON_FINITE.has(String(text)))
    .map(([position, text]) => h("span.nan.later", `${text} at ${position}`));
}

/** @param {Cell} cell */
function lengthText(cell) {
  const values = counted(countOf(cell), "value");
  if (cell.step_count == null) return values;
  const steps = counted(cell.step_count, "step");
  return cell.step_count === countOf(cell) ? steps : `${steps}, ${values}`;
}

/** @param {Feature} feature @param {Cell} cell */
function kindTag(feature, cell) {
  return (cell.kind || feature.kind === "mixed") && h("span.tag", kindName(kindOf(feature, cell)));
}

/** @param {Feature} feature @param {Cell} cell */
export function briefCell(feature, cell, query) {
  const gap = gapView(feature, cell);
  if (gap) return gap;
  if (cell.pictures) {
    const shown = cell.pictures.slice(0, BRIEF_PICTURES);
    const several = cell.pictures.length > 1 || (feature.sequence && countOf(cell) > 1);
    return h(
      "div.strip",
      shown.map((p) => pictureView(p)),
      several && h("span.tag", lengthText(cell)),
    );
  }
  if (cell.clips) {
    const several = kindOf(feature, cell) === "bytes" && countOf(cell) > 1;
    return h("div.list", briefClip(cell.clips[0]), several && h("span.tag", lengthText(cell)));
  }
  if (cell.text) {
    const text = h("div.clamp", { dir: "auto" }, highlighted(excerpt(cell.text, query), query));
    const count = cell.token_count;
    const tag = count && h("span.tag", { title: counted(count, "token") }, grouped(count));
    return h("div.list", text, tag);
  }
  if (!feature.list && countOf(cell) === 1) {
    return h("div.clamp", valueView(feature, cell, 0, query, true), kindTag(feature, cell));
  }
  const shown = cell.binary ? 1 : BRIEF_VALUES;
  const longer = countOf(cell) > Math.min(shown, cell.values.length);
  return h(
    "div.list",
    h(
      "div.clamp",
      listView(feature, cell, 0, shown, query, true),
      longer && h("span.comma", ", …"),
    ),
    kindOf(feature, cell) === "float" && laterFaults(cell, shown)[0],
    kindTag(feature, cell),
    h(
      "span.tag",
      { title: lengthText(cell) },
      feature.sequence ? lengthText(cell) : grouped(countOf(cell)),
    ),
  );
}

/** @param {Feature} feature @param {Cell} cell */
function stepViews(feature, cell, query) {
  let start = 0;
  const step = (size) => {
    const values = listView(feature, cell, start, start + size, query, false);
    start += size;
    const cut = start > cell.values.length && h("span.comma", ", …");
    return h("li", size ? [values, cut] : h("span.gap.empty", "[ ] empty"));
  };
  return h("ol.steps", { start: 0 }, cell.steps.map(step));
}

/** @param {Picture} picture */
function fullPicture(picture) {
  const { label, name, note, box_fault } = picture;
  const caption = [label, pictureSize(picture), name, note].filter(Boolean);
  const parts = caption.map((text, position) => [position > 0 && " · ", h("bdi", text)]);
  const fault = box_fault && h("div.fault", box_fault);
  return [
    h("figure", pictureView(picture), h("figcaption", parts, fault, pictureLegend(picture))),
    channelViews(picture),
  ];
}

/** A token, above its tag if the record has tags. */
function tokenView(token, tag) {
  if (tag === undefined) return h("bdi", token);
  return h("span.tagged", h("bdi", token), h("span", { dir: "auto" }, tag || "–"));
}

/** @param {Cell} cell */
export function tokenViews({ tokens, token_count, tags }) {
  const rest = token_count == null ? "many" : token_count - tokens.length;
  return h(
    "div.tokens",
    tokens.map((token, position) => tokenView(token, tags?.[position])),
    rest && h("small", `and ${grouped(rest)} more`),
  );
}

/** @param {Feature} feature @param {Cell} cell */
export function fullCell(feature, cell, query) {
  const gap = gapView(feature, cell);
  if (gap) return gap;
  const count = countOf(cell);
  if (cell.pictures) {
    const note = count > 1 && h("div.aside", lengthText(cell));
    return [h("div.pictures", cell.pictures.map(fullPicture)), note];
  }
  if (cell.clips) {
    const several = kindOf(feature, cell) === "bytes" && count > 1;
    return [cell.clips.map(fullClip), several && h("div.aside", lengthText(cell))];
  }
  const meaning = cell.text && h("p.meaning", { dir: "auto" }, highlighted(cell.text, query));
  if (meaning && kindOf(feature, cell) === "bytes") return meaning;
  const cut = count > cell.values.length ? `, the first ${grouped(cell.values.length)} shown` : "";
  const stepped = cell.steps?.some((size) => size !== 1);
  return [
    meaning,
    (meaning || cell.tags) && tokenViews(cell),
    stepped ? stepViews(feature, cell, query) : listView(feature, cell, 0, Infinity, query, false),
    laterFaults(cell, Infinity),
    kindTag(feature, cell),
    (count !== 1 || feature.sequence) && h("div.aside", lengthText(cell) + cut),
  ];
}
