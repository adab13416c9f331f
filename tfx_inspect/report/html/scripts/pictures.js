// A thumbnail with its mask and boxes drawn over it.

import { h, icon } from "./dom.js";

const CRISP_BELOW = 128; // Pixels. Smoothing turns a smaller image into a blur.
const LABELLED_BOXES = 3; // The labels of more would cover them, so each shows only when pointed at.

function labelHue(label) {
  let hash = 7;
  for (const character of label ?? "") hash = (hash * 31 + character.codePointAt(0)) % 9973;
  return (hash * 137.5) % 360;
}

/**
 * The label of each of a picture's boxes, drawn or not, or else its own.
 * @param {Picture} picture
 */
export function everyLabel(picture) {
  const drawn = (picture.boxes ?? []).map((box) => box[4]);
  const ofBoxes = [...drawn, ...(picture.undrawn_labels ?? [])].filter(Boolean);
  return ofBoxes.length ? ofBoxes : [picture.label ?? []].flat();
}

/** @param {Picture} picture */
export const labelsOf = (picture) => [...new Set(everyLabel(picture))];

/** A box that lies wholly outside becomes a marker at the nearest edge. */
function boxView([left, top, right, bottom, label], isBad) {
  // An older report does not say which boxes are bad, so the plainest cases are judged here.
  const isFar = Math.min(left, top) < -0.1 || Math.max(right, bottom) > 1.1;
  const span = (a, b) =>
    [Math.min(a, b), Math.max(a, b)].map((v) => 100 * Math.max(0, Math.min(1, v)));
  const [[x0, x1], [y0, y1]] = [span(left, right), span(top, bottom)];
  const isMarker = x1 - x0 < 1 || y1 - y0 < 1;
  const isUnsound = isBad || isFar || left > right || top > bottom;
  const least = isMarker && isUnsound ? "12px" : "3px";
  const style = {
    left: `min(${x0}%, 100% - ${least})`,
    top: `min(${y0}%, 100% - ${least})`,
    width: `max(${x1 - x0}%, ${least})`,
    height: `max(${y1 - y0}%, ${least})`,
    "--hue": String(labelHue(label)),
  };
  const attributes = {
    style,
    "data-room-above": y0 > 12,
    "data-at-right": x0 > 70,
    "data-marker": isMarker,
  };
  return h(isUnsound ? "span.box.unsound" : "span.box", attributes, label && h("bdi", label));
}

/** @param {[string, string][]} entries Names, each with its colour. */
export function colorLegend(entries) {
  const entry = ([name, color]) =>
    h("span", h("span.dot", { style: { "--series": color } }), h("bdi", name));
  return entries.length > 0 && h("div.legend", entries.map(entry));
}

/**
 * The colours of a mask's classes, and of boxes that are too many to carry their labels.
 * @param {Picture} picture
 */
export function pictureLegend(picture) {
  const labels = (picture.boxes ?? []).map((box) => box[4]).filter(Boolean);
  const boxed = picture.boxes?.length > LABELLED_BOXES ? [...new Set(labels)] : [];
  /** @returns {[string, string]} */
  const entry = (label) => [
    `${label} ×${labels.filter((each) => each === label).length}`,
    `hsl(${labelHue(label)} 95% 65%)`,
  ];
  return colorLegend([...boxed.map(entry), ...(picture.legend ?? [])]);
}

/** @param {Picture} picture */
export function pictureView(picture, uri = picture.uri) {
  if (!uri) {
    const reason = picture.error ?? "no thumbnail";
    return h("span.picture.broken", { title: reason }, icon("error"), h("span", reason));
  }
  const { width, height } = picture;
  const attributes = {
    style: { "--ratio": String(Math.max(0.1, Math.min(10, width / height || 1))) },
    "data-crisp": Math.min(width, height) < CRISP_BELOW,
    "data-busy": picture.boxes?.length > LABELLED_BOXES,
  };
  return h(
    "span.picture",
    attributes,
    h("img", { src: uri, alt: `${width} × ${height} image ${picture.label ?? ""}`.trim() }),
    picture.mask && h("img.mask", { src: picture.mask, alt: "" }),
    picture.boxes?.map((box, at) => boxView(box, picture.bad_boxes?.includes(at))),
  );
}

/** @param {Picture} picture */
export function channelViews(picture) {
  const channel = (uri, position) =>
    h(
      "figure",
      pictureView({ ...picture, mask: null, boxes: [] }, uri),
      h("figcaption", `channel ${position}`),
    );
  return picture.channels && h("div.channels", picture.channels.map(channel));
}

/** @param {Picture} picture */
export function pictureSize(picture) {
  return picture.width ? `${picture.width} × ${picture.height}` : "";
}
