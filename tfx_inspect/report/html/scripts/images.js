// The Images tab: a gallery with labels, boxes and masks.

import { blamedText } from "./checks.js";
import { emptyNotice, inBatches, menu, splitDot } from "./controls.js";
import { h, put, severityIcon } from "./dom.js";
import { filterChips, NO_ANSWER } from "./filters.js";
import { byName, counted, grouped, toldApart } from "./format.js";
import { roving } from "./keyboard.js";
import { liveStatus, progressView, recordPager, selectionLine } from "./live.js";
import { colorLegend, everyLabel, labelsOf, pictureSize, pictureView } from "./pictures.js";
import { pictureFault, rowsOfSplit, selectedRows } from "./selection.js";
import { FILTER_KEYS, NO_FILTERS, sum } from "./view.js";

const TILES_AT_ONCE = 200;
const LABEL_BUTTONS = 24;

/** @param {PageData} data */
export function imageFeatures({ features, rows }) {
  const ids = new Set();
  for (const row of rows) {
    for (const id in row.cells) if (row.cells[id].pictures) ids.add(Number(id));
  }
  // Of a photograph and its mask, the one to open with is the one that has the overlay.
  const isPlain = ({ id }) => Number(!rows.some((row) => row.cells[id]?.pictures?.[0].mask));
  return features.filter(({ id }) => ids.has(id)).sort((a, b) => isPlain(a) - isPlain(b));
}

/**
 * Each label, with how many of it the report holds and how many the data has, where known.
 * @param {View} view @param {Feature} feature
 */
function labelCounts(view, feature) {
  const held = new Map((feature.classes ?? []).map(([label]) => [label, 0]));
  for (const row of rowsOfSplit(view)) {
    for (const label of (row.cells[feature.id]?.pictures ?? []).flatMap(everyLabel)) {
      held.set(label, (held.get(label) ?? 0) + 1);
    }
  }
  const inData = new Map(feature.classes);
  // A one-hot label reads as its position, and not as any stored value.
  const areAlike = [...held].some(([label, count]) => count && inData.has(label));
  const text = ([label, count]) => {
    if (rowsOfSplit(view).length === view.records) return grouped(count);
    if (!inData.has(label)) return view.state.live ? "" : `${grouped(count)} here`;
    const total = view.total(inData.get(label));
    return view.state.live || count === total ? grouped(total) : `${count} of ${grouped(total)}`;
  };
  const kept = [...held].filter(([, count]) => count || areAlike);
  return new Map(kept.map((pair) => [pair[0], text(pair)]));
}

/** @param {View} view @param {Feature} feature */
function labelFilter(view, feature) {
  const counts = labelCounts(view, feature);
  if (!counts.size) return null;
  const labels = [...counts.keys()].sort(byName);
  const choose = (text) => view.set({ label: text == null ? null : { feature, text } });
  const chosen = view.state.label?.text;
  if (labels.length > LABEL_BUTTONS) {
    const option = (label) => (counts.get(label) ? `${label} (${counts.get(label)})` : label);
    const field = menu("Label", ["All", ...labels.map(option)], (at) => choose(labels[at - 1]));
    field.lastChild.selectedIndex = labels.indexOf(chosen) + 1;
    field.lastChild.dataset.key = "labels";
    return field;
  }
  const short = toldApart(labels);
  const button = (label, position) => {
    const onclick = () => choose(label === chosen ? null : label);
    const attributes = {
      onclick,
      "aria-pressed": label === chosen,
      "data-key": `label-${position}`,
    };
    return h("button.pill", attributes, h("bdi", short[position]), h("small", counts.get(label)));
  };
  return roving(
    h("div.pills", { role: "group", "aria-label": "Filter by label" }, labels.map(button)),
    "button",
  );
}

/** @param {View} view @param {Feature} feature @param {{ row: Row, picture: Picture }} tile */
function tileView(view, feature, { row, picture }, rows, channel) {
  const fault = pictureFault(view, row, feature, picture);
  const onclick = () => view.set({ open: { row, rows, feature } });
  return h(
    "button.tile",
    { onclick, tabindex: -1, title: fault?.message ?? picture.name },
    h("span.mount", pictureView(picture, picture.channels?.[channel])),
    h(
      "span.caption",
      view.data.splits.length > 1 && splitDot(row.split),
      h("bdi", picture.label ?? (labelsOf(picture).join(", ") || `record ${row.index}`)),
      fault && severityIcon(fault.severity),
      h("small", pictureSize(picture)),
    ),
    fault && h("span.why", `record ${row.index}`, fault.code && ` · ${fault.code}`),
  );
}

/** Tiles take the shape of the typical image, and are small if all the images are. */
function emptyGallery(pictures) {
  const sound = pictures.filter((picture) => picture.uri);
  const ratios = sound.map(({ width, height }) => width / height).sort((a, b) => a - b);
  const ratio = Math.max(0.75, Math.min(2.25, ratios[ratios.length >> 1] || 1));
  const tiny = sound.length && sound.every(({ width, height }) => Math.max(width, height) <= 64);
  return h(tiny ? "div.gallery.tiny" : "div.gallery", { style: { "--mount": String(ratio) } });
}

function overlaySwitch(label, gallery, attribute) {
  const onchange = ({ target }) => gallery.toggleAttribute(attribute, !target.checked);
  return h("label.field", h("input", { type: "checkbox", checked: true, onchange }), label);
}

/** @param {View} view */
function faultySwitch(view, featureOf) {
  const input = h("input", {
    type: "checkbox",
    onchange: () => view.set({ faulty: input.checked ? featureOf() : null }),
  });
  view.watch(["faulty"], () => (input.checked = Boolean(view.state.faulty)));
  return h("label.field", input, "Faulty only");
}

/**
 * Says that a filter searched only the report's own rows, and what the checks found in all.
 * @param {View} view @param {Feature} feature
 */
function searchedText(view, feature) {
  const held = rowsOfSplit(view);
  if (view.answer || view.needsKernel || !view.isFiltered) return null;
  const isWhole = held.length === view.records;
  const searched =
    !isWhole && `only the ${counted(held.length, "record")} in this report were searched`;
  const ids = [feature.id, ...(feature.drawn ?? [])];
  const found = view.data.findings
    .filter((each) => view.state.faulty && each.blamed && each.severity !== "info")
    .filter((each) => each.features.some((id) => ids.includes(id)));
  const most = sum(found.map(({ blamed }) => blamed[1]));
  const isExact = found.length === 1 && found[0].blamed[0] === most;
  const total = most && (isExact ? blamedText(found[0]) : `up to ${counted(most, "record")}`);
  const all = total && `the checks blame ${total} in all the data`;
  return [searched, all].map((text) => text && ` · ${text}`);
}

/** @param {View} view */
export function imagesPanel(view) {
  const features = imageFeatures(view.data);
  let [feature] = features;
  let channel = 0;
  const status = h("p.status", { role: "status" });
  const filter = h("div.toolbar.under");
  const scroller = h("div.scroller.padded");

  let tiles = [];
  let drawn = [];

  function drawStatus() {
    const total = view.total(feature.images);
    const shown = total
      ? `${grouped(tiles.length)} of ${counted(total, "image")}`
      : counted(tiles.length, "image");
    const held = h("b", view.needsKernel ? NO_ANSWER : `Showing ${shown}`);
    const count = view.answer ? liveStatus(view) : held;
    const detail = searchedText(view, feature) ?? (feature.layout && ` · ${feature.layout}`);
    put(status, count, detail, progressView(view));
  }

  function draw() {
    const { label, faulty } = view.state;
    const selected = selectedRows(view);
    const top = selected === drawn ? scroller.scrollTop : 0;
    const tilesOf = (row) =>
      (row.cells[feature.id]?.pictures ?? []).map((picture) => ({ row, picture }));
    // The kernel picks whole records, and knows of faults that their pictures do not show.
    const passes = ({ row, picture }) =>
      (!label || labelsOf(picture).includes(label.text)) &&
      (!faulty || pictureFault(view, row, feature, picture));
    drawn = selected;
    tiles = selected.flatMap(tilesOf).filter((tile) => view.answer || passes(tile));
    const rows = [...new Set(tiles.map((tile) => tile.row))];
    const gallery = emptyGallery(view.data.rows.flatMap(tilesOf).map(({ picture }) => picture));
    const more = inBatches(gallery, tiles, TILES_AT_ONCE, (tile) =>
      tileView(view, feature, tile, rows, channel),
    );
    drawStatus();
    const classes = new Map(tiles.flatMap(({ picture }) => picture.legend ?? []));
    const legend = colorLegend([...classes].sort(([a], [b]) => byName(a, b)));
    put(filter, labelFilter(view, feature), h("div.chips", filterChips(view, false)), legend);
    const reset = () => view.set({ ...NO_FILTERS, split: null });
    const text = view.answer ? "No image matches." : "No image in this report matches.";
    const isWaiting = view.state.progress || (view.needsKernel && !view.answer);
    const nothing = !tiles.length && !isWaiting && emptyNotice(text, "Clear filters", reset);
    put(scroller, roving(gallery, "button"), more, nothing);
    scroller.scrollTop = top;
  }

  view.watch([...FILTER_KEYS, "sort", "answer", "twins"], draw);
  view.watch(["progress"], drawStatus);
  const pictures = view.data.rows.flatMap((row) =>
    features.flatMap((each) => row.cells[each.id]?.pictures ?? []),
  );
  const choose = (chosen) => {
    feature = features[chosen];
    view.set({ label: null, faulty: null });
  };
  const channels = Math.max(0, ...pictures.map((picture) => picture.channels?.length ?? 0));
  const showChannel = (chosen) => {
    channel = chosen;
    draw();
  };
  const toolbar = h(
    "div.toolbar",
    features.length > 1 &&
      menu(
        "Feature",
        features.map((each) => each.name),
        choose,
      ),
    status,
    channels > 0 &&
      menu(
        "Channel",
        Array.from({ length: channels }, (_, at) => String(at)),
        showChannel,
      ),
    pictures.some((picture) => picture.boxes) && overlaySwitch("Boxes", scroller, "data-no-boxes"),
    pictures.some((picture) => picture.mask) && overlaySwitch("Masks", scroller, "data-no-masks"),
    faultySwitch(view, () => feature),
    recordPager(view),
  );
  return [toolbar, filter, selectionLine(view), scroller];
}
