// The custom element. Its shadow root hides the plain fallback and keeps styles apart.

class ReportElement extends HTMLElement {
  connectedCallback() {
    const source = this.querySelector("script[type='application/json']");
    if (!this.frame && source) this.build(JSON.parse(source.textContent));
    if (this.frame) this.stopFollowing ??= followTheme(this, this.frame);
  }

  disconnectedCallback() {
    this.stopFollowing?.();
    this.stopFollowing = null;
  }

  build(data) {
    const root = this.attachShadow({ mode: "open" });
    this.frame = reportFrame(data, root);
    root.append(h("style", STYLES), this.frame);
    this.replaceChildren();
    // Notebooks bind bare keys: typing "dd" in a search box must not delete the cell.
    this.dataset.lmSuppressShortcuts = "true";
    this.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
    });
  }
}

if (!customElements.get(ELEMENT)) customElements.define(ELEMENT, ReportElement);
// An element that the parser met after the definition was connected before it had children.
for (const element of document.querySelectorAll(ELEMENT)) element.connectedCallback();
