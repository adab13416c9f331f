// One report's data and state. Panels talk to each other only by setting and watching state.

import { isShown } from "./dom.js";

// Two filters that act as bins, though no chart has a bar for them.
export const MISSING = "missing";
export const NAN = "NaN";

// `label` and `token` are each a feature and a text, and `faulty` is a feature.
export const NO_FILTERS = {
  query: "",
  where: "",
  bins: new Map(),
  finding: null,
  label: null,
  token: null,
  faulty: null,
};
export const FILTER_KEYS = ["split", ...Object.keys(NO_FILTERS)];

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const isOfTransform = ({ code }) => code.startsWith("transform-");

/**
 * Gives features their `sources` and `steps`, and rows their `raw` record.
 * @param {PageData} data
 */
function linkTransform({ transform, features }, rowAt) {
  transform.features.forEach((feature, id) => Object.assign(feature, { id, isRaw: true }));
  transform.derivations.forEach(({ sources, steps }, id) =>
    Object.assign(features[id], { steps, sources: sources.map((at) => transform.features[at]) }),
  );
  transform.rows = transform.rows.map(({ raw, cells, result }) => {
    if (result && rowAt(result)) rowAt(result).raw = raw;
    return { ...raw, reason: "sample", cells, raw, isRaw: true };
  });
}

export class View {
  /** @param {PageData} data @param {ShadowRoot} root */
  constructor(data, root) {
    this.data = data;
    this.root = root;
    /** @type {State} */
    this.state = {
      ...{ tab: null, split: null, sort: null, open: null, feature: null, ...NO_FILTERS },
      ...{ live: false, page: 0, twins: false, answer: null, progress: null },
    };
    /** @type {{ keys: string[], draw: () => unknown }[]} */
    this.watchers = [];
    /** @type {string[] | null} The keys that have changed during a click. */
    this.undrawn = null;
    this.drawAfterClicks();
    /** @type {() => void} Stops the kernel's query. `kernelLink` sets it. */
    this.stop = null;
    data.features.forEach((feature, id) => Object.assign(feature, { id, findings: [] }));
    this.heldAt = new Map(data.rows.map((row) => [`${row.file}:${row.index}`, row]));
    /** @param {number[]} place */
    const rowAt = ([file, index]) => this.heldAt.get(`${file}:${index}`);
    if (data.transform) linkTransform(data, rowAt);
    for (const finding of data.findings) {
      const isNamed = (row) =>
        finding.records.some(([f, at]) => f === row.file && at === row.index);
      finding.traced = data.transform?.rows.filter(isNamed) ?? [];
      const pairs = finding.pairs.map((pair) => pair.map(rowAt)).filter(([a, b]) => a && b);
      const originals = [...new Set(pairs.map(([original]) => original))];
      const families = originals.map((row) => pairs.filter(([original]) => original === row));
      finding.originals = new Set(originals);
      finding.rows = [...new Set([...families.flat(2), ...finding.records.map(rowAt)])];
      finding.rows = finding.rows.filter(Boolean);
      for (const row of [...finding.rows, ...finding.traced]) {
        row.findings = [...(row.findings ?? []), finding];
      }
      for (const id of finding.features) data.features[id].findings.push(finding);
    }
  }

  /** Draws now, and again whenever one of the keys is set. */
  watch(keys, draw) {
    this.watchers.push({ keys, draw });
    draw();
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    if ([...FILTER_KEYS, "sort"].some((key) => key in changes)) {
      Object.assign(this.state, { page: 0, twins: false });
    }
    Object.assign(this.state, changes);
    if (this.undrawn) this.undrawn.push(...Object.keys(changes));
    else this.redraw(Object.keys(changes));
  }

  /** @param {string[]} changed */
  redraw(changed) {
    this.keepingFocus(() => {
      for (const { keys, draw } of [...this.watchers]) {
        if (keys.some((key) => changed.includes(key))) draw();
      }
    });
  }

  /** A click is lost if its element is replaced while the button is down, so drawing waits. */
  drawAfterClicks() {
    const release = () => {
      const changed = this.undrawn;
      this.undrawn = null;
      if (changed?.length) this.redraw(changed);
    };
    this.root.addEventListener("mousedown", (event) => {
      const isClickable = /** @type {Element} */ (event.target).closest("button, tbody tr");
      if (!isClickable || /** @type {MouseEvent} */ (event).button !== 0) return;
      this.undrawn ??= [];
      window.addEventListener("mouseup", () => setTimeout(release), { once: true, capture: true });
      window.addEventListener("dragend", release, { once: true, capture: true });
    });
    this.root.addEventListener("click", release, true);
  }

  /** A redraw replaces elements, so focus passes to the one with the same key, or to the panel. */
  keepingFocus(redraw) {
    const before = /** @type {HTMLElement} */ (this.root.activeElement);
    redraw();
    const now = this.root.activeElement;
    if (!before || (now && isShown(now))) return;
    const key = before.dataset.key;
    const twins = key ? this.root.querySelectorAll(`[data-key="${key}"]`) : [];
    const twin = [...twins].find(isShown);
    const next = twin ?? this.root.querySelector("[role=tabpanel]:not([hidden])");
    /** @type {HTMLElement} */ (next)?.focus({ preventScroll: true });
  }

  /** The positions of the splits that the split switch lets through. */
  get splits() {
    return this.state.split === null ? [...this.data.splits.keys()] : [this.state.split];
  }

  get records() {
    const counts = this.splits.map((split) => this.data.splits[split].records);
    return counts.includes(null) ? null : sum(counts);
  }

  /** Whether it is a file of its own, and not part of a notebook. */
  get isStandalone() {
    return this.root.host.hasAttribute("standalone");
  }

  get hasRecords() {
    return this.data.rows.length > 0 || Boolean(this.data.channel);
  }

  get isFiltered() {
    const { bins, query, ...rest } = this.state;
    const others = ["where", "finding", "label", "token", "faulty"];
    return bins.size > 0 || query.trim() !== "" || others.some((key) => rest[key]);
  }

  /** The kernel's answer, if that is what the panels show. */
  get answer() {
    const { answer, twins } = this.state;
    return answer?.rows && !twins ? answer : null;
  }

  /** Whether the report's own rows cannot stand in, since only a kernel can apply `where`. */
  get needsKernel() {
    return this.state.where.trim() !== "" && !this.state.twins;
  }

  /** Adds up a list that has a count for each split. */
  total(counts) {
    return sum(this.splits.map((split) => counts?.[split] ?? 0));
  }

  /** @param {Feature} feature */
  toggleBin(feature, bin) {
    const bins = new Map(this.state.bins);
    if (bins.get(feature) === bin) bins.delete(feature);
    else bins.set(feature, bin);
    this.set({ bins });
  }

  showRecords(filters) {
    this.set({ ...NO_FILTERS, ...filters, open: null, tab: "records" });
  }

  /** @param {Finding} finding */
  isTraced(finding) {
    return isOfTransform(finding) && Boolean(this.data.features[finding.features[0]]?.steps);
  }

  /** @param {Finding} finding */
  hasRecordsOf(finding) {
    if (this.isTraced(finding)) return false;
    const canAsk = this.state.live && !finding.is_damage;
    return finding.rows.length > 0 || (canAsk && finding.records.length > 0);
  }

  /** @param {Finding} finding */
  showFinding(finding) {
    const feature = this.data.features[finding.features[0]];
    if (this.hasRecordsOf(finding)) this.showRecords({ finding, split: null });
    else if (feature) this.showFeature(feature, this.isTraced(finding) ? "transform" : "features");
    else this.showChecks(finding.is_damage && ".faults");
  }

  /** Opens the Checks tab, at the element that the selector picks. */
  showChecks(selector, position = 0) {
    this.set({ tab: "checks", open: null });
    if (!selector) return;
    this.root.querySelectorAll(selector)[position]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Feature} feature */
  showFeature(feature, tab = "features") {
    this.set({ feature, open: null, tab });
  }
}
