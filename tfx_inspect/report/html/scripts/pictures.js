// A thumbnail with its mask and boxes drawn over it.

const CRISP_BELOW = 128; // Pixels. Smoothing turns a smaller image into a blur.

function labelHue(label) {
  let hash = 7;
  for (const character of label ?? "") hash = (hash * 31 + character.codePointAt(0)) % 9973;
  return (hash * 137.5) % 360;
}

function boxView([left, top, right, bottom, label]) {
  const sound = left >= 0 && top >= 0 && right <= 1 && bottom <= 1 && left < right && top < bottom;
  const span = (a, b) =>
    [Math.min(a, b), Math.max(a, b)].map((v) => 100 * Math.max(0, Math.min(1, v)));
  const [[x0, x1], [y0, y1]] = [span(left, right), span(top, bottom)];
  const style = {
    left: `${x0}%`,
    top: `${y0}%`,
    width: `${x1 - x0}%`,
    height: `${y1 - y0}%`,
    "--hue": String(labelHue(label)),
  };
  return h(
    sound ? "span.box" : "span.box.unsound",
    { style, "data-room-above": y0 > 12 },
    label && h("bdi", label),
  );
}

function pictureView(picture, uri = picture.uri) {
  if (!uri) {
    const reason = picture.error ?? "no thumbnail";
    return h("span.picture.broken", { title: reason }, icon("error"), h("span", reason));
  }
  const { width, height } = picture;
  const attributes = {
    style: { "--ratio": String(Math.max(0.1, Math.min(10, width / height || 1))) },
    "data-crisp": Math.min(width, height) < CRISP_BELOW,
  };
  return h(
    "span.picture",
    attributes,
    h("img", { src: uri, alt: `${width} × ${height} image ${picture.label ?? ""}`.trim() }),
    picture.mask && h("img.mask", { src: picture.mask, alt: "" }),
    picture.boxes?.map(boxView),
  );
}

function channelViews(picture) {
  const channel = (uri, position) =>
    h(
      "figure",
      pictureView({ ...picture, mask: null, boxes: [] }, uri),
      h("figcaption", `channel ${position}`),
    );
  return picture.channels && h("div.channels", picture.channels.map(channel));
}

function pictureSize(picture) {
  return picture.width ? `${picture.width} × ${picture.height}` : "";
}
