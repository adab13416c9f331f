// Puts the report together: the summary, the tabs, the split switch and the panels.

import { checksPanel } from "./checks.js";
import { codePanel } from "./code.js";
import { emptyNotice, menu } from "./controls.js";
import { h, put } from "./dom.js";
import { featuresPanel } from "./features.js";
import { grouped } from "./format.js";
import { groupsPanel } from "./groups.js";
import { imageFeatures, imagesPanel } from "./images.js";
import { roving } from "./keyboard.js";
import { loneRecordPanel, recordPane } from "./record.js";
import { recordsPanel } from "./records.js";
import { footer, summary } from "./summary.js";
import { textFeatures, textPanel } from "./text.js";
import { tooltip } from "./tooltip.js";
import { transformPanel } from "./transform.js";

const SPLIT_BUTTONS = 6;

/**
 * A tab with nothing to show is left out.
 * @param {View} view
 */
function availableTabs({ data, hasRecords }) {
  const isLone = data.preview && data.rows.length === 1 && !data.findings.length;
  const problems = (!data.preview && data.findings.length) || data.faults.length;
  return [
    hasRecords && {
      id: "records",
      name: "Records",
      build: isLone ? loneRecordPanel : recordsPanel,
    },
    !data.preview &&
      data.features.length && {
        id: "features",
        name: "Features",
        build: featuresPanel,
        count: data.features.length,
      },
    data.transform && { id: "transform", name: "Transform", build: transformPanel },
    data.groups?.names.length && {
      id: "groups",
      name: "Groups",
      build: groupsPanel,
      count: data.groups.names.length,
      whole: true,
    },
    imageFeatures(data).length && { id: "images", name: "Images", build: imagesPanel },
    textFeatures(data).length && { id: "text", name: "Text", build: textPanel },
    (problems || data.checks.length) && {
      id: "checks",
      name: "Checks",
      build: checksPanel,
      count: problems,
      whole: true,
    },
    data.code && { id: "code", name: "Code", build: codePanel, whole: true },
  ].filter(Boolean);
}

/** @param {View} view */
function splitSwitch(view) {
  const names = ["All", ...view.data.splits.map((split) => split.name)];
  const choose = (position) => view.set({ split: position ? position - 1 : null, open: null });
  const chosen = () => (view.state.split ?? -1) + 1;
  if (names.length > SPLIT_BUTTONS) {
    const field = menu("Split", names, choose);
    view.watch(["split"], () => (field.lastChild.selectedIndex = chosen()));
    return field;
  }
  const buttons = names.map((name, position) =>
    h("button", { role: "radio", onclick: () => choose(position) }, h("bdi", name)),
  );
  view.watch(["split"], () =>
    buttons.forEach((button, position) => (button.ariaChecked = position === chosen())),
  );
  return roving(h("div.switch", { role: "radiogroup", "aria-label": "Split" }, buttons), "button", {
    activate: true,
  });
}

/**
 * So that a reload, a link or the Back button comes back to the same tab.
 * @param {View} view
 */
function keepTabInAddress(view, tabs) {
  const named = () => (tabs.find(({ id }) => location.hash === `#${id}`) ?? tabs[0]).id;
  view.state.tab = named();
  window.addEventListener("hashchange", () => view.set({ tab: named(), open: null }));
  view.watch(["tab"], () => {
    // A page that is shown within another, as Kubeflow does, has no address to change.
    if (view.state.tab === named() || window.top !== window) return;
    history.pushState(null, "", `#${view.state.tab}`);
  });
}

/** @param {View} view */
function tabbedPanels(view, tabs) {
  for (const tab of tabs) {
    const onclick = () => view.set({ tab: tab.id, open: null });
    const count = tab.count && h("small", { "aria-hidden": true }, grouped(tab.count));
    tab.button = h(
      "button",
      { role: "tab", id: `tab-${tab.id}`, "aria-controls": tab.id, onclick },
      tab.name,
      count,
    );
    tab.panel = h("section", {
      role: "tabpanel",
      id: tab.id,
      "aria-labelledby": `tab-${tab.id}`,
      tabindex: -1,
    });
  }
  const splits = view.data.splits.length > 1 && splitSwitch(view);
  view.state.tab = tabs[0].id;
  if (view.isStandalone) keepTabInAddress(view, tabs);
  view.watch(["tab"], () => {
    for (const { id, button, panel, build, whole } of tabs) {
      const chosen = id === view.state.tab;
      button.ariaSelected = chosen;
      panel.hidden = !chosen;
      if (chosen && !panel.firstChild) put(panel, build(view));
      if (chosen && splits) splits.hidden = Boolean(whole);
    }
  });
  const list = h(
    "div.tabs",
    { role: "tablist", "aria-label": "Views" },
    tabs.map((tab) => tab.button),
  );
  return [
    h("div.bar-of-tabs", roving(list, "button", { activate: true }), splits),
    h(
      "div.panels",
      tabs.map((tab) => tab.panel),
      recordPane(view),
    ),
  ];
}

/** @param {View} view */
export function reportFrame(view) {
  const { data } = view;
  const tabs = availableTabs(view);
  const frame = h("div.report", { role: "region", "aria-label": `Report on ${data.title}` });
  const body = tabs.length
    ? tabbedPanels(view, tabs)
    : emptyNotice("There are no records to show.");
  return put(frame, summary(view), body, footer(data), tooltip(frame));
}
