// Says which filters are on, and how the rows on show relate to the whole data.

const PICKED = {
  finding: "Not sampled: added because a finding names it",
  rare: "Not sampled: added because it holds a rare value",
  extreme: "Not sampled: added because it holds an extreme value",
};

function reasonTag({ reason }) {
  return reason in PICKED && h("span.tag", { title: PICKED[reason] }, reason);
}

function filterChips(view) {
  const { bins, finding } = view.state;
  const chip = (name, value, onclick) =>
    h(
      "button.chip",
      { onclick, "aria-label": `Remove filter ${name}: ${value}` },
      h("bdi", name),
      h("b", h("bdi", value)),
      icon("close"),
    );
  return [
    finding && chip("finding", finding.code, () => view.set({ finding: null })),
    [...bins].map(([feature, bin]) =>
      chip(feature.name, binLabel(feature, bin), () => view.toggleBin(feature, bin)),
    ),
  ];
}

/** How many records of the whole data pass the filters, where a single chart can tell. */
function matchesInData(view) {
  const { bins, finding, query } = view.state;
  if (bins.size !== 1 || finding || query) return null;
  const [[feature, bin]] = bins;
  if (bin === MISSING) return counted(view.total(feature.missing), "such record");
  if (bin === NAN) return counted(view.total(feature.nan), "such value");
  const [series] = mergedSeries(view, feature);
  const isByRecord = ["count", "tokens", "seconds", "norm"].includes(feature.chart.measure);
  const noun = feature.list && !isByRecord ? "such value" : "such record";
  return about(series.approximate) + counted(countIn(series, bin), noun);
}

function originText(view, held) {
  if (view.data.preview) return "the first in each split";
  if (held.length === view.records) return null;
  const added = held.filter((row) => row.reason in PICKED).length;
  if (added === held.length) return null;
  const sample = `a random sample of ${grouped(held.length - added)}, seed ${view.data.seed}`;
  return added ? `${sample}, and ${grouped(added)} picked as rare, extreme or faulty` : sample;
}

function statusLine(view, shown) {
  const held = rowsOfSplit(view);
  const { records } = view;
  const { bins, finding, query } = view.state;
  const count =
    records === null
      ? counted(shown, "record")
      : `${grouped(shown)} of ${counted(records, "record")}`;
  let detail = originText(view, held);
  if (bins.size || finding || query) {
    const matches = matchesInData(view);
    detail = `filtered from the ${grouped(held.length)} in this report`;
    if (matches) detail += `; the data has ${matches}`;
  }
  return [h("b", `Showing ${count}`), detail && ` · ${detail}`];
}
