// One report's data and state. Panels talk to each other only by setting and watching state.

// Two filters that act as bins, though no chart has a bar for them.
const MISSING = "missing";
const NAN = "NaN";

// `label` and `token` are each a feature and a text, and `faulty` is a feature.
const NO_FILTERS = {
  query: "",
  where: "",
  bins: new Map(),
  finding: null,
  label: null,
  token: null,
  faulty: null,
};
const FILTER_KEYS = ["split", ...Object.keys(NO_FILTERS)];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const isOfTransform = ({ code }) => code.startsWith("transform-");

/** Gives features their `sources` and `steps`, and rows their `raw` record. */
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

class View {
  constructor(data, root) {
    this.data = data;
    this.root = root;
    this.state = { tab: null, split: null, sort: null, open: null, feature: null, ...NO_FILTERS };
    // While a kernel is `live`, its `answer` has the rows, unless `twins` are being compared.
    Object.assign(this.state, { live: false, page: 0, twins: false, answer: null, progress: null });
    this.watchers = [];
    data.features.forEach((feature, id) => Object.assign(feature, { id, findings: [] }));
    this.heldAt = new Map(data.rows.map((row) => [`${row.file}:${row.index}`, row]));
    const rowAt = ([file, index]) => this.heldAt.get(`${file}:${index}`);
    if (data.transform) linkTransform(data, rowAt);
    for (const finding of data.findings) {
      const isNamed = (row) => finding.records.some(([f, at]) => f === row.file && at === row.index);
      finding.traced = data.transform?.rows.filter(isNamed) ?? [];
      const pairs = finding.pairs.map((pair) => pair.map(rowAt)).filter(([a, b]) => a && b);
      const originals = [...new Set(pairs.map(([original]) => original))];
      const families = originals.map((row) => pairs.filter(([original]) => original === row));
      finding.originals = new Set(originals);
      finding.rows = [...new Set([...families.flat(2), ...finding.records.map(rowAt)])];
      finding.rows = finding.rows.filter(Boolean);
      for (const row of [...finding.rows, ...finding.traced]) (row.findings ??= []).push(finding);
      for (const id of finding.features) data.features[id].findings.push(finding);
    }
  }

  /** Draws now, and again whenever one of the keys is set. */
  watch(keys, draw) {
    this.watchers.push({ keys, draw });
    draw();
  }

  set(changes) {
    if ([...FILTER_KEYS, "sort"].some((key) => key in changes)) {
      Object.assign(this.state, { page: 0, twins: false });
    }
    Object.assign(this.state, changes);
    this.keepingFocus(() => {
      for (const { keys, draw } of [...this.watchers]) {
        if (keys.some((key) => key in changes)) draw();
      }
    });
  }

  /** A redraw replaces elements, so focus passes to the one with the same key, or to the panel. */
  keepingFocus(redraw) {
    const before = this.root.activeElement;
    redraw();
    const now = this.root.activeElement;
    if (!before || (now && isShown(now))) return;
    const key = before.dataset.key;
    const twins = key ? this.root.querySelectorAll(`[data-key="${key}"]`) : [];
    const twin = [...twins].find(isShown);
    (twin ?? this.root.querySelector("[role=tabpanel]:not([hidden])"))?.focus({
      preventScroll: true,
    });
  }

  /** The positions of the splits that the split switch lets through. */
  get splits() {
    return this.state.split === null ? [...this.data.splits.keys()] : [this.state.split];
  }

  get records() {
    const counts = this.splits.map((split) => this.data.splits[split].records);
    return counts.includes(null) ? null : sum(counts);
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

  toggleBin(feature, bin) {
    const bins = new Map(this.state.bins);
    if (bins.get(feature) === bin) bins.delete(feature);
    else bins.set(feature, bin);
    this.set({ bins });
  }

  showRecords(filters) {
    this.set({ ...NO_FILTERS, ...filters, open: null, tab: "records" });
  }

  isTraced(finding) {
    return isOfTransform(finding) && Boolean(this.data.features[finding.features[0]]?.steps);
  }

  hasRecordsOf(finding) {
    if (this.isTraced(finding)) return false;
    return finding.rows.length > 0 || (this.state.live && finding.records.length > 0);
  }

  showFinding(finding) {
    const feature = this.data.features[finding.features[0]];
    if (this.hasRecordsOf(finding)) this.showRecords({ finding, split: null });
    else if (feature) this.showFeature(feature, this.isTraced(finding) ? "transform" : "features");
    else this.set({ tab: "checks", open: null });
  }

  showFeature(feature, tab = "features") {
    this.set({ feature, open: null, tab });
  }
}
