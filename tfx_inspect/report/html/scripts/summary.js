// The top of the report: the verdict, the size of the data and the worst findings.

import { messageView, splitDot } from "./controls.js";
import { h, icon, severityIcon } from "./dom.js";
import { counted, grouped } from "./format.js";

const TOP_FINDINGS = 3;

/** @param {View} view @param {Finding} finding */
function findingAction(view, finding) {
  if (view.isTraced(finding)) return "Show the step";
  if (finding.is_damage && !finding.rows.length) return "Show the damage";
  if (view.state.live && finding.records.length) return "Show records";
  if (finding.originals.size) return "Show twins";
  if (finding.rows.length) return `Show ${counted(finding.rows.length, "record")}`;
  return finding.features.length ? "Show feature" : "Details";
}

/**
 * Its words change when the report goes live.
 * @param {View} view @param {Finding} finding
 */
export function actionLabel(view, finding) {
  const label = h("span.action");
  view.watch(["live"], () => (label.textContent = findingAction(view, finding)));
  return label;
}

/** @param {View} view @param {Finding} finding */
function findingButton(view, finding) {
  const isCharted = finding.trends.length > 0;
  const showChart = () => view.showChecks("li.check", view.data.findings.indexOf(finding));
  const onclick = isCharted ? showChart : () => view.showFinding(finding);
  // The steps of a cleaning are all here, and lead nowhere but to their records.
  const isPlain = view.data.preview && !finding.rows.length;
  return h(
    isPlain ? "div.finding" : "button.finding",
    { onclick: isPlain ? null : onclick, "data-level": finding.severity },
    severityIcon(finding.severity),
    h(
      "span.message",
      h("code.tone", finding.code),
      finding.known && h("span.aside", "known ·"),
      " ",
      messageView(finding.message),
    ),
    !isPlain && (isCharted ? h("span.action", "Show the chart") : actionLabel(view, finding)),
  );
}

/** @param {View} view */
export function summary(view) {
  const { title, source, verdict, facts, splits, findings } = view.data;
  const splitFact = ({ name, records, detail }, split) =>
    h(
      "li",
      { title: detail },
      splitDot(split),
      h("bdi", name),
      records !== null && h("b", grouped(records)),
    );
  const top = view.data.preview ? findings : findings.slice(0, TOP_FINDINGS);
  const hidden = findings.length - top.length;
  const showAll = () => view.showChecks();
  return h(
    "header.summary",
    h(
      "div.headline",
      h("h1", { title: source }, h("bdi", title)),
      h("span.verdict", { "data-level": verdict.level }, icon(verdict.level), verdict.text),
    ),
    h(
      "div.facts",
      h(
        "ul",
        { "aria-label": "Size" },
        facts.map(([figure, noun]) => h("li", figure && h("b", figure), noun)),
      ),
      splits.length > 1 &&
        h("ul.splits", { "aria-label": "Records in each split" }, splits.map(splitFact)),
    ),
    Boolean(verdict.left_out) && h("p.left-out", verdict.left_out),
    Boolean(verdict.checked) && h("p.left-out.checked", messageView(verdict.checked)),
    findings.length > 0 &&
      h(
        "div.findings",
        { role: "group", "aria-label": "Findings" },
        top.map((finding) => findingButton(view, finding)),
        hidden > 0 && h("button.link", { onclick: showAll }, `${counted(hidden, "more finding")}`),
      ),
  );
}

export function footer({ notes, produced_by }) {
  return h(
    "footer",
    notes.length > 0 &&
      h(
        "ul.notes",
        { "aria-label": "What was cut" },
        notes.map((note) => h("li", note)),
      ),
    produced_by && h("span.maker", produced_by),
  );
}
