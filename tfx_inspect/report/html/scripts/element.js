// The custom element. Its shadow root hides the plain fallback and keeps styles apart.

import { h } from "./dom.js";
import { historyFrame } from "./history.js";
import { kernelLink } from "./live.js";
import { reportFrame } from "./tabs.js";
import { followTheme } from "./theme.js";
import { View } from "./view.js";

class ReportElement extends HTMLElement {
  connectedCallback() {
    const source = this.querySelector("script[type='application/json']");
    if (!this.frame && source) this.build(JSON.parse(source.textContent));
    if (!this.frame || this.stops) return;
    this.stops = [followTheme(this, this.frame), shareKeys(this), this.listen?.()];
  }

  disconnectedCallback() {
    for (const stop of this.stops ?? []) stop?.();
    this.stops = null;
  }

  build(data) {
    const root = this.attachShadow({ mode: "open" });
    const view = data.volume ? null : new View(data, root);
    this.listen = data.channel ? kernelLink(view) : null;
    this.frame = view ? reportFrame(view) : historyFrame(data);
    root.append(h("style", STYLES), this.frame);
    // The script with the data stays, since a notebook may be part way through a list that has it.
    this.querySelector("script[type='application/json']").textContent = "";
    this.firstElementChild.remove();
    this.addEventListener("keydown", (event) => isForNotebook(event) || event.stopPropagation());
  }
}

/** In a box for text, Shift+Enter must not run the cell again, which would lose every filter. */
function isForNotebook(event) {
  const { key, ctrlKey, metaKey, shiftKey, altKey } = event;
  const isTyping = event.composedPath()[0].matches?.("input[type=search]");
  if (isTyping) return (ctrlKey || metaKey) && key === "s";
  return ctrlKey || metaKey || (key === "Enter" && (shiftKey || altKey));
}

/** Notebooks bind bare keys: "dd" in a search box must not delete the cell, but Ctrl+S must save. */
function shareKeys(host) {
  const mark = (event) => host.toggleAttribute("data-lm-suppress-shortcuts", !isForNotebook(event));
  window.addEventListener("keydown", mark, true);
  return () => window.removeEventListener("keydown", mark, true);
}

if (!customElements.get(ELEMENT)) customElements.define(ELEMENT, ReportElement);
// An element that the parser met after the definition was connected before it had children.
// One that a notebook is still inserting has no such method yet, and will be connected later.
for (const element of document.querySelectorAll(ELEMENT)) {
  /** @type {ReportElement} */ (element).connectedCallback?.();
}
