// Small controls that several panels share.

import { h, icon } from "./dom.js";
import { grouped } from "./format.js";

export function searchBox(label, oninput) {
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    spellcheck: "false",
    oninput: () => oninput(input.value),
  });
  return Object.assign(h("label.search", icon("search"), input), { input });
}

export function menu(label, options, onchange) {
  const select = h(
    "select",
    { onchange: () => onchange(select.selectedIndex) },
    options.map((text) => h("option", text)),
  );
  return h("label.field", label, select);
}

export function iconButton(name, label, onclick, attributes = {}) {
  return h(
    "button.square",
    { "aria-label": label, title: label, onclick, ...attributes },
    icon(name),
  );
}

export function splitDot(split) {
  return h("span.dot", { style: splitColor(split) });
}

export function splitColor(split) {
  return { "--series": `var(--series-${split % 6})` };
}

/** The clipboard API needs a secure origin, which a notebook on a remote host may lack. */
async function copyText(text, near) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const area = h("textarea.unseen", text);
    near.after(area);
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    near.focus();
    return copied;
  }
}

export function copyButton(text, label) {
  const onclick = async () => {
    button.textContent = (await copyText(text, button)) ? "Copied" : "Copy failed";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const button = h("button.plain.copy", { onclick, "aria-label": label }, "Copy");
  return button;
}

/** Draws items into `list` a batch at a time. Returns the button that draws the next batch. */
export function inBatches(list, items, size, draw) {
  let drawn = 0;
  const more = h("button.plain.more");
  const drawBatch = () => {
    const batch = items.slice(drawn, drawn + size).map(draw);
    drawn += size;
    list.append(...batch);
    more.hidden = drawn >= items.length;
    more.textContent = `Show more (${grouped(items.length - drawn)} left)`;
    return batch[0];
  };
  more.addEventListener("click", () => {
    const first = drawBatch();
    (first.querySelector("button") ?? first).focus({ preventScroll: true });
  });
  drawBatch();
  return more;
}

/** A message, with what it puts between backticks set as code. */
export function messageView(message) {
  const parts = message.split(/`([^`]+)`/);
  return h(
    "bdi",
    parts.map((part, position) => (position % 2 ? h("code", part) : part)),
  );
}

/**
 * Where to run code that has relative paths, if it has any.
 * @param {PageData} data
 */
export function folderText(data, lead) {
  return data.folder && [lead, h("code", h("bdi", data.folder))];
}

export function emptyNotice(text, action, onclick) {
  return h("div.nothing", h("p", text), action && h("button.plain", { onclick }, action));
}

/**
 * A table of figures with a column for each of the splits. Given their feature, extremes are links.
 * @param {View} view @param {Feature} feature
 */
export function figuresTable(view, figures, splits, feature = null) {
  const figure = (label, text, split) => {
    const holds = ([id, end]) => id === feature?.id && end === label;
    const isEnd = !feature?.isRaw && (label === "Minimum" || label === "Maximum");
    const row = isEnd && view.data.rows.find((r) => r.split === split && r.extremes?.some(holds));
    const onclick = () => view.set({ open: { row, rows: [row], feature } });
    const attributes = { onclick, title: `Open the record with the ${label.toLowerCase()}` };
    return row ? h("button.link", attributes, text) : h("bdi", text);
  };
  const heading = (split) =>
    h("th", { scope: "col" }, splitDot(split), view.data.splits[split].name);
  const line = ([label, ...texts]) =>
    h(
      "tr",
      h("th", { scope: "row" }, label),
      splits.map((split) => h("td", figure(label, texts[split], split))),
    );
  const head = view.data.splits.length > 1 && h("thead", h("tr", h("td"), splits.map(heading)));
  return h("div.figures", h("table", head, h("tbody", figures.map(line))));
}
