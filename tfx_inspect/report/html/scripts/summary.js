// The top of the report: the verdict, the size of the data and the worst findings.

const TOP_FINDINGS = 3;

function findingAction(view, finding) {
  if (view.isTraced(finding)) return "Show the step";
  if (view.state.live && finding.records.length) return "Show records";
  if (finding.originals.size) return "Show twins";
  if (finding.rows.length) return `Show ${counted(finding.rows.length, "record")}`;
  return finding.features.length ? "Show feature" : "Details";
}

/** Its words change when the report goes live. */
function actionLabel(view, finding) {
  const label = h("span.action");
  view.watch(["live"], () => (label.textContent = findingAction(view, finding)));
  return label;
}

function findingButton(view, finding) {
  const isCharted = finding.trends.length > 0;
  const showChart = () => {
    view.set({ tab: "checks", open: null });
    const entry = view.root.querySelectorAll("li.check")[view.data.findings.indexOf(finding)];
    entry.scrollIntoView({ block: "nearest" });
  };
  const onclick = isCharted ? showChart : () => view.showFinding(finding);
  return h(
    "button.finding",
    { onclick, "data-level": finding.severity },
    severityIcon(finding.severity),
    h(
      "span.message",
      h("code.tone", finding.code),
      finding.known && h("span.aside", "known ·"),
      " ",
      messageView(finding.message),
    ),
    isCharted ? h("span.action", "Show the chart") : actionLabel(view, finding),
  );
}

function summary(view) {
  const { title, source, verdict, facts, splits, findings } = view.data;
  const splitFact = ({ name, records, detail }, split) =>
    h(
      "li",
      { title: detail },
      splitDot(split),
      h("bdi", name),
      records !== null && h("b", grouped(records)),
    );
  const top = findings.slice(0, TOP_FINDINGS);
  const hidden = findings.length - top.length;
  const showAll = () => view.set({ tab: "checks", open: null });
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

function footer({ notes, produced_by }) {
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
