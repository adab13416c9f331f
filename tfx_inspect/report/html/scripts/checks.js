// The Checks tab: every finding with its records, and the damage found in the files.

const FAULTS_AT_ONCE = 50;

function findingNote(finding) {
  const attributes = { "data-level": finding.severity };
  return h("p.note", attributes, severityIcon(finding.severity), messageView(finding.message));
}

function checkView(view, finding) {
  const { features, files } = view.data;
  const place = ([file, index, offset]) =>
    h(
      "li",
      h("bdi", { title: files[file].name }, files[file].short),
      ` · index ${index} · byte ${grouped(offset)}`,
    );
  const scope = [
    view.data.splits.length > 1 && finding.split && `in ${finding.split}`,
    `count ${about(finding.approximate)}${grouped(finding.count)}`,
  ];
  const linked =
    finding.rows.length > 0 ||
    (finding.features.length > 0 && features[finding.features[0]].figures);
  return h(
    "li.check",
    severityIcon(finding.severity),
    h(
      "div",
      h("h2", h("code", finding.code), h("span.aside", scope.filter(Boolean).join(" · "))),
      h("p", messageView(finding.message)),
      finding.records.length > 0 &&
        h("details", h("summary", "Addresses"), h("ul.places", finding.records.map(place))),
    ),
    linked &&
      h("button.plain", { onclick: () => view.showFinding(finding) }, findingAction(finding)),
  );
}

function faultsTable({ faults, files }) {
  const number = (value) => h("td.numeric", value === null ? "" : grouped(value));
  const line = (fault) =>
    h(
      "tr",
      h("td", h("bdi", { title: files[fault.file].name }, files[fault.file].short)),
      number(fault.index),
      number(fault.offset),
      h("td", h("code", fault.kind)),
      h("td", messageView(fault.message)),
    );
  const names = ["File", "Index", "Byte offset", "Kind", "What is wrong"];
  const head = h(
    "thead",
    h(
      "tr",
      names.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  const body = h("tbody");
  const more = inBatches(body, faults, FAULTS_AT_ONCE, line);
  return h("div.faults", h("table", h("caption", "Damage in the files"), head, body), more);
}

function checksPanel(view) {
  const { findings, faults } = view.data;
  return h(
    "div.scroller.padded",
    h(
      "ul.checks",
      findings.map((finding) => checkView(view, finding)),
    ),
    faults.length > 0 && faultsTable(view.data),
  );
}
