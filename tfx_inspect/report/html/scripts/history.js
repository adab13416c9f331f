// The page of a history: each span's verdict and size, and each feature over time.

import { findingNote } from "./checks.js";
import { inBatches, messageView } from "./controls.js";
import { h, icon, put } from "./dom.js";
import { counted } from "./format.js";
import { roving } from "./keyboard.js";
import { footer } from "./summary.js";
import { tooltip } from "./tooltip.js";
import { trendsView } from "./trends.js";

const FEATURES_AT_ONCE = 30;
const HISTORY_KEY =
  "Each bar is a span, in the colour of its verdict, and tall if it is unusual. " +
  "A band is the usual range.";

function spanDetails({ name, records, level, text, changes, codes }) {
  const note = ([severity, message]) => findingNote({ severity, message });
  return [
    h(
      "div.headline",
      h("h2", h("bdi", name)),
      h("span.verdict", { "data-level": level }, icon(level), text),
      h("span.aside", counted(records, "record")),
    ),
    changes.map(note),
    codes.length > 0 && h("p.left-out", "In the span itself: ", h("code", codes.join(", "))),
  ];
}

/** One button for each span, in its verdict's colour, over the details of the chosen one. */
function spanStrip(spans) {
  const details = h("div.span-details", { "aria-live": "polite" });
  const choose = (chosen) => {
    buttons.forEach((button, at) => (button.ariaPressed = at === chosen));
    put(details, spanDetails(spans[chosen]));
  };
  const buttons = spans.map(({ name, level, text, records, changed }, at) =>
    h("button", {
      "data-level": level,
      "data-changed": changed,
      "data-tip": `${name}\n${text}\n${counted(records, "record")}`,
      "aria-label": `${name}: ${text}`,
      onclick: () => choose(at),
    }),
  );
  choose(spans.length - 1);
  const strip = h("div.span-strip", { role: "group", "aria-label": "Spans" }, buttons);
  strip.style.gap = spans.length > 100 ? "0" : "2px";
  return [roving(strip, "button", { activate: true }), details, choose];
}

function featureHistory(feature, names, choose) {
  const { name, trends, troubled, began, sentence, moves } = feature;
  const showSpan = ({ target }) => {
    choose(began);
    target.closest(".report").scrollIntoView({ block: "start" });
  };
  const usual = moves ? "Its values are expected to move" : "As usual";
  return h(
    "li.feature-history",
    h(
      "div.about",
      h("h2", h("bdi", name ?? "Volume")),
      troubled > 0
        ? [
            h("p.unusual", `Unusual in ${counted(troubled, "span")}`),
            h("p", "The latest began in ", h("button.link", { onclick: showSpan }, names[began])),
            h("p.aside", messageView(sentence)),
          ]
        : h("p.aside", usual),
    ),
    trendsView(trends, names),
  );
}

export function historyFrame(data) {
  const names = data.spans.map((span) => span.name);
  const [strip, details, choose] = spanStrip(data.spans);
  const frame = h("div.report", { role: "region", "aria-label": `History of ${data.title}` });
  const list = h("ul");
  const more = inBatches(list, [data.volume, ...data.features], FEATURES_AT_ONCE, (feature) =>
    featureHistory(feature, names, choose),
  );
  const header = h(
    "header.summary",
    h("h1", { title: data.source }, h("bdi", data.title)),
    h("p.left-out", `${data.summary}. ${HISTORY_KEY}`),
    strip,
    details,
  );
  return put(frame, header, h("div.scroller.padded", list, more), footer(data), tooltip(frame));
}
