// The Checks tab: every finding with its records, the damage in the files, and how each check went.

import { copyButton, folderText, inBatches, messageView } from "./controls.js";
import { h, severityIcon } from "./dom.js";
import { about, counted, grouped, placeText } from "./format.js";
import { actionLabel } from "./summary.js";
import { trendsView } from "./trends.js";

const FAULTS_AT_ONCE = 50;
const STATUSES = ["found", "partial", "passed", "skipped"];

/** @param {Pick<Finding, "severity" | "message">} finding */
export function findingNote(finding) {
  const attributes = { "data-level": finding.severity };
  return h("p.note", attributes, severityIcon(finding.severity), messageView(finding.message));
}

/** @param {View} view */
function casesView(view, { details, cases }) {
  const several = view.data.splits.length > 1;
  const line = ([split, message]) =>
    h("li", messageView(message), several && split && h("span.aside", ` in ${split}`));
  const title = details.length < cases ? `The first ${details.length} of` : "All";
  return h(
    "details",
    h("summary", `${title} ${grouped(cases)} cases`),
    h("ul.cases", details.map(line)),
  );
}

/**
 * The remedy in each of its forms. In a notebook the one that a cell can run comes first.
 * @param {View} view @param {Finding} finding
 */
function cleanView(view, finding) {
  const { clean, python, remedy } = finding;
  const place = clean.startsWith("tfx-inspect ") ? "In a terminal" : "In a pipeline";
  const forms = [
    ["In Python", python],
    [place, !python?.endsWith(clean) && clean],
  ];
  const line = ([label, text]) =>
    text &&
    h(
      "p.clean",
      h("span.aside", label),
      h("code", h("bdi", text)),
      copyButton(text, `Copy the line to run ${label[0].toLowerCase()}${label.slice(1)}`),
    );
  return h(
    "div.remedy",
    h("p.aside", `To ${remedy}`, folderText(view.data, ", in the folder "), ":"),
    (view.isStandalone ? forms.reverse() : forms).map(line),
  );
}

/**
 * How many records a finding blames, each counted once.
 * @param {Finding} finding
 */
export function blamedText(finding) {
  const [least, most] = finding.blamed;
  const range = least === most ? "" : `${grouped(least)} to `;
  return about(finding.approximate) + range + counted(most, "record");
}

/** @param {View} view @param {Finding} finding */
function checkView(view, finding) {
  const { features, files } = view.data;
  const place = ([file, index, offset, line]) =>
    h(
      "li",
      h("bdi", { title: files[file].name }, files[file].short),
      ` · index ${index}${placeText(offset, line)}`,
    );
  const scope = [
    finding.known && "known",
    view.data.splits.length > 1 && finding.split && `in ${finding.split}`,
    finding.blamed && blamedText(finding),
  ];
  const linked =
    view.hasRecordsOf(finding) ||
    (finding.is_damage && view.data.faults.length > 0) ||
    (finding.features.length > 0 && features[finding.features[0]].figures);
  return h(
    "li.check",
    severityIcon(finding.severity),
    h(
      "div",
      h("h2", h("code", finding.code), h("span.aside", scope.filter(Boolean).join(" · "))),
      h("p", messageView(finding.message)),
      finding.trends.length > 0 && trendsView(finding.trends, view.data.spans, true),
      finding.clean && cleanView(view, finding),
      finding.details.length > 0 && casesView(view, finding),
      finding.records.length > 0 &&
        h("details", h("summary", "Addresses"), h("ul.places", finding.records.map(place))),
    ),
    linked &&
      h("button.plain", { onclick: () => view.showFinding(finding) }, actionLabel(view, finding)),
  );
}

/** @param {PageData} data */
function faultsTable({ faults, files }) {
  const number = (value) => h("td.numeric", value === null ? "" : grouped(value));
  const places = Object.entries({ offset: "Byte offset", line: "Line" }).filter(([key]) =>
    faults.some((fault) => fault[key] !== null),
  );
  const line = (fault) =>
    h(
      "tr",
      h("td", h("bdi", { title: files[fault.file].name }, files[fault.file].short)),
      number(fault.index),
      places.map(([key]) => number(fault[key])),
      h("td", h("code", fault.kind)),
      h("td", messageView(fault.message)),
    );
  const names = ["File", "Index", ...places.map(([, name]) => name), "Kind", "What is wrong"];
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

/** @param {PageData} data */
function checklist({ checks, findings }) {
  const level = ({ code, status }) =>
    status === "passed" ? "ok" : findings.find((finding) => finding.code === code)?.severity;
  const line = (check) =>
    h(
      "tr",
      h("td.status", { "data-level": level(check) }, check.status),
      h("th", { scope: "row" }, h("code", check.code)),
      h("td", check.about, check.reason && h("div.aside", messageView(check.reason))),
    );
  const groups = STATUSES.map((status) => checks.filter((check) => check.status === status));
  const counts = groups.map((group, at) => group.length && `${group.length} ${STATUSES[at]}`);
  const caption = h("caption", "Every check", h("span.aside", counts.filter(Boolean).join(" · ")));
  return h("table.checklist", caption, h("tbody", groups.flat().map(line)));
}

/** @param {View} view */
export function checksPanel(view) {
  const { findings, faults, checks } = view.data;
  return h(
    "div.scroller.padded",
    h(
      "ul.checks",
      findings.map((finding) => checkView(view, finding)),
    ),
    faults.length > 0 && faultsTable(view.data),
    checks.length > 0 && checklist(view.data),
  );
}
