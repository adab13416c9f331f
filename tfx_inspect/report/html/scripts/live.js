// Has a kernel answer from all the records. The widget's own script (`exploring/bridge.js`) passes
// messages between two window events and the kernel, so a saved notebook holds only the report.

import { copyButton, iconButton, messageView } from "./controls.js";
import { h, put } from "./dom.js";
import { counted, grouped, shareText } from "./format.js";
import { ADDRESS } from "./selection.js";
import { FILTER_KEYS } from "./view.js";

const TYPING_PAUSE = 250; // Milliseconds.
const PATIENCE = 1500;

/** @param {Pick<View, "data"> & { state: Partial<State> }} view */
function queryOf({ state, data }) {
  const named = (filter) => filter && [filter.feature.id, filter.text];
  return {
    split: state.split,
    search: state.query.trim(),
    where: state.where.trim(),
    bins: [...state.bins].map(([feature, bin]) => [feature.id, bin]),
    finding: state.finding && data.findings.indexOf(state.finding),
    label: named(state.label),
    token: named(state.token),
    faulty: state.faulty?.id ?? null,
    sort: state.sort && [state.sort.feature.id, state.sort.direction],
  };
}

/** The inverse of `queryOf`. */
function stateOf({ data }, query) {
  const featureAt = (id) => (id === ADDRESS.id ? ADDRESS : data.features[id]);
  const named = (pair) => pair && { feature: featureAt(pair[0]), text: pair[1] };
  return {
    split: query.split,
    query: query.search,
    where: query.where,
    bins: new Map(query.bins.map(([id, bin]) => [featureAt(id), bin])),
    finding: data.findings[query.finding] ?? null,
    label: named(query.label),
    token: named(query.token),
    faulty: featureAt(query.faulty) ?? null,
    sort: query.sort && { feature: featureAt(query.sort[0]), direction: query.sort[1] },
  };
}

/**
 * Makes the rows of an answer like the report's own.
 * @param {View} view
 */
function adoptedRows(view, { rows, files }) {
  const known = view.data.files;
  const positions = files.map((file) => {
    const at = known.findIndex(({ literal }) => literal === file.literal);
    return at < 0 ? known.push(file) - 1 : at;
  });
  return rows.map((row) => {
    const file = positions[row.file];
    return { ...row, file, findings: view.heldAt.get(`${file}:${row.index}`)?.findings };
  });
}

/**
 * Returns the function that starts listening, which returns the one that stops.
 *
 * An explorer has one selection, however often it is displayed. So a page starts from the kernel's
 * latest request, and follows any that another page makes.
 * @param {View} view
 */
export function kernelLink(view) {
  const { channel } = view.data;
  const post = (message) =>
    window.dispatchEvent(new CustomEvent(`${channel}:ask`, { detail: JSON.stringify(message) }));
  const self = Math.random().toString(36).slice(2);
  let [asked, typed, timer, answer] = [0, "", 0, {}];
  let [awaited, isFollowing] = [null, false];

  function ask() {
    if (!view.state.live || isFollowing) return;
    awaited = `${self}-${++asked}`;
    const message = { id: awaited, query: queryOf(view), page: view.state.page };
    const pause = typed === view.state.query ? 0 : TYPING_PAUSE;
    [typed, answer] = [view.state.query, {}];
    view.set({ progress: { share: 0 } });
    clearTimeout(timer);
    timer = setTimeout(() => {
      post(message);
      timer = setTimeout(() => view.set({ answer: null, progress: { silent: true } }), PATIENCE);
    }, pause);
  }

  function follow({ id, query, page }) {
    [awaited, typed, answer, isFollowing] = [id, query.search, {}, true];
    const state = stateOf(view, query);
    const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);
    if (!isSame(queryOf({ state, data: view.data }), queryOf(view))) view.set(state);
    view.set({ page });
    isFollowing = false;
  }

  function receive(event) {
    const { id, hello, goodbye, stopped, request, progress, ...news } = JSON.parse(event.detail);
    if (goodbye) return view.set({ live: false, answer: null, progress: null, where: "" });
    if (hello && !view.state.live && request.id) follow(request);
    if (hello) return (!view.state.live || view.state.progress) && view.set({ live: true });
    const isOutdated = id.startsWith(`${self}-`) && id !== `${self}-${asked}`;
    if (request && view.state.live && id !== awaited && !isOutdated) follow(request);
    if (id !== awaited) return;
    clearTimeout(timer);
    if (stopped) {
      awaited = null;
      return view.state.progress && view.set({ progress: { ...view.state.progress, stopped } });
    }
    if (news.rows) news.rows = adoptedRows(view, news);
    if (!Object.keys(news).length) return view.set({ progress });
    answer = { ...answer, ...news };
    view.set({ answer, progress });
  }

  view.watch([...FILTER_KEYS, "sort", "page", "live"], ask);
  view.stop = () => post({ stop: true });
  return () => {
    window.addEventListener(`${channel}:answer`, receive);
    post({ hello: true });
    return () => window.removeEventListener(`${channel}:answer`, receive);
  };
}

/** @param {View} view */
export function whereBox(view) {
  const apply = () => input.value !== view.state.where && view.set({ where: input.value });
  const input = h("input", {
    type: "search",
    placeholder: "a SQL condition, then Enter",
    "aria-label": "Where",
    spellcheck: "false",
    onchange: apply,
    onkeydown: ({ key }) => key === "Enter" && apply(),
    oninput: () => input.value || apply(),
  });
  const box = h("label.search.where", h("code", "where"), input);
  view.watch(["live"], () => (box.hidden = !view.state.live));
  view.watch(["where"], () => (input.value = view.state.where));
  return box;
}

/** @param {View} view */
export function recordPager(view) {
  const pager = h("div.pager");
  const draw = () => {
    const { answer } = view;
    const { page, progress } = view.state;
    const count = progress?.count ?? answer?.count;
    if (!answer || count <= answer.page_size) return put(pager);
    // Until all are read, the order of the rest is not known.
    const isLast = (page + 1) * answer.page_size >= count || Boolean(progress && view.state.sort);
    const button = (name, label, to, disabled) =>
      iconButton(name, label, () => view.set({ page: to, open: null }), {
        disabled,
        "data-key": `${name}-page`,
      });
    put(
      pager,
      button("previous", "Previous records", page - 1, page === 0),
      button("next", "Next records", page + 1, isLast),
    );
  };
  view.watch(["answer", "progress", "twins"], draw);
  return pager;
}

/** The lines after the first are SQL, perhaps over a caret, and so need letters of one width. */
function errorView(error) {
  const [message, ...code] = error.split("\n");
  const text = h("div", messageView(message), code.length > 0 && h("pre", code.join("\n")));
  return h("div.note", { "data-level": "error", role: "alert" }, text);
}

/**
 * The line of Python for the selection, or why there is none.
 * @param {View} view
 */
export function selectionLine(view) {
  const line = h("div.selection");
  view.watch(["answer", "twins"], () => {
    const { code, error, note } = view.state.answer ?? {};
    const aside = view.state.twins ? "These are a few examples, and not the selection." : note;
    if (aside) return put(line, h("p.note", { "data-level": "info" }, aside));
    if (error) return put(line, errorView(error));
    const copy = code && copyButton(code, "Copy the Python for this selection");
    put(line, code && h("div.snippet", h("code", h("bdi", code)), copy));
  });
  return line;
}

/** @param {View} view */
export function liveStatus(view) {
  const { answer } = view;
  const { progress } = view.state;
  const count = progress?.count ?? answer.count ?? 0;
  const shown = `${grouped(answer.first + 1)}–${grouped(answer.first + answer.rows.length)}`;
  const range = answer.rows.length && answer.rows.length < count ? `${shown} of ` : "";
  const isWhole = !answer.is_filtered;
  const matches = isWhole ? counted(count, "record") : counted(count, "match").replace("hs", "hes");
  const detail = progress ? " so far" : ` in all ${counted(view.records, "record")}`;
  return [h("b", `Showing ${range}${matches}`), !isWhole && detail];
}

export function progressView(view) {
  const { progress } = view.state;
  if (!progress) return null;
  if (progress.silent) return " · the kernel has not answered yet";
  if (progress.stopped) {
    const onclick = () => view.set({ page: view.state.page });
    const again = h("button.link", { onclick, "data-key": "stop" }, "Run again");
    return [` · stopped after ${shareText(progress.share, 1)} of the data `, again];
  }
  return [
    h("progress", { value: progress.share, "aria-label": "Reading the data" }),
    h("button.link", { onclick: () => view.stop(), "data-key": "stop" }, "Stop"),
  ];
}
