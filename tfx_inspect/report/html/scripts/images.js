// The Images tab: a gallery with labels, boxes and masks.

const TILES_AT_ONCE = 200;
const LABEL_BUTTONS = 24;

function imageFeatures({ features, rows }) {
  const ids = new Set();
  for (const row of rows) {
    for (const id in row.cells) if (row.cells[id].pictures) ids.add(Number(id));
  }
  // Of a photograph and its mask, the one to open with is the one that has the overlay.
  const isPlain = ({ id }) => !rows.some((row) => row.cells[id]?.pictures?.[0].mask);
  return features.filter(({ id }) => ids.has(id)).sort((a, b) => isPlain(a) - isPlain(b));
}

function labelsOf(picture) {
  const boxLabels = (picture.boxes ?? []).map((box) => box[4]).filter(Boolean);
  return [...new Set(boxLabels.length ? boxLabels : [picture.label ?? []].flat())];
}

function labelFilter(view, tiles) {
  const counts = new Map();
  for (const label of tiles.flatMap((tile) => labelsOf(tile.picture))) {
    counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  if (!counts.size) return null;
  const labels = [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  if (labels.length > LABEL_BUTTONS) {
    const options = ["All", ...labels.map((label) => `${label} (${counts.get(label)})`)];
    const field = menu("Label", options, (chosen) =>
      view.set({ label: labels[chosen - 1] ?? null }),
    );
    field.lastChild.selectedIndex = labels.indexOf(view.state.label) + 1;
    field.lastChild.dataset.key = "labels";
    return field;
  }
  const button = (label, position) => {
    const on = view.state.label === label;
    const onclick = () => view.set({ label: on ? null : label });
    const attributes = { onclick, "aria-pressed": on, "data-key": `label-${position}` };
    return h("button.pill", attributes, h("bdi", label), h("small", `×${counts.get(label)}`));
  };
  return roving(
    h("div.pills", { role: "group", "aria-label": "Filter by label" }, labels.map(button)),
    "button",
  );
}

function tileView(view, feature, { row, picture }, rows, channel) {
  const finding = findingAt(view, row, feature);
  const onclick = () => view.set({ open: { row, rows, feature } });
  return h(
    "button.tile",
    { onclick, tabindex: -1, title: picture.name },
    h("span.mount", pictureView(picture, picture.channels?.[channel])),
    h(
      "span.caption",
      view.data.splits.length > 1 && splitDot(row.split),
      h("bdi", picture.label ?? (labelsOf(picture).join(", ") || `record ${row.index}`)),
      finding && severityIcon(finding.severity),
      h("small", pictureSize(picture)),
    ),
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

function imagesPanel(view) {
  const features = imageFeatures(view.data);
  let [feature] = features;
  let channel = 0;
  const status = h("p.status", { role: "status" });
  const filter = h("div.toolbar.under");
  const scroller = h("div.scroller.padded");

  function draw() {
    const { label } = view.state;
    const all = rowsOfSplit(view).flatMap((row) =>
      (row.cells[feature.id]?.pictures ?? []).map((picture) => ({ row, picture })),
    );
    const tiles = all.filter(({ picture }) => label === null || labelsOf(picture).includes(label));
    const rows = [...new Set(tiles.map((tile) => tile.row))];
    const gallery = emptyGallery(all.map(({ picture }) => picture));
    const more = inBatches(gallery, tiles, TILES_AT_ONCE, (tile) =>
      tileView(view, feature, tile, rows, channel),
    );
    const total = view.total(feature.images);
    const shown = total
      ? `${grouped(tiles.length)} of ${counted(total, "image")}`
      : counted(tiles.length, "image");
    put(status, h("b", `Showing ${shown}`), feature.layout && ` · ${feature.layout}`);
    put(filter, labelFilter(view, all));
    const reset = () => view.set({ label: null, split: null });
    const nothing =
      !tiles.length && emptyNotice("No image in this report matches.", "Clear filters", reset);
    put(scroller, roving(gallery, "button"), more, nothing);
  }

  view.watch(["split", "label"], draw);
  const pictures = view.data.rows.flatMap((row) =>
    features.flatMap((each) => row.cells[each.id]?.pictures ?? []),
  );
  const choose = (chosen) => {
    feature = features[chosen];
    view.set({ label: null });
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
  );
  return [toolbar, filter, scroller];
}
