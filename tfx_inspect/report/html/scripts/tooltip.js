// One tooltip for the whole report, shown for any element with a `data-tip`.

import { h, put } from "./dom.js";

export function tooltip(frame) {
  const tip = h("div.tooltip", { role: "tooltip", hidden: true });
  const hide = () => (tip.hidden = true);
  const show = ({ target }) => {
    const owner = target.closest("[data-tip]");
    if (!owner) return hide();
    const [title, ...lines] = owner.dataset.tip.split("\n");
    put(
      tip,
      h("strong", h("bdi", title)),
      lines.map((line) => h("div", line)),
    );
    tip.hidden = false;
    tip.style.left = "0";
    const box = owner.getBoundingClientRect();
    const outer = frame.getBoundingClientRect();
    const left = box.left + box.width / 2 - outer.left - tip.offsetWidth / 2;
    tip.style.left = `${Math.max(4, Math.min(left, outer.width - tip.offsetWidth - 6))}px`;
    tip.style.top = `${Math.max(0, box.top - outer.top - tip.offsetHeight - 6)}px`;
  };
  frame.addEventListener("pointerover", show);
  frame.addEventListener(
    "focusin",
    (event) => event.target.matches(":focus-visible") && show(event),
  );
  for (const type of ["pointerleave", "focusout", "click"]) frame.addEventListener(type, hide);
  frame.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
  return tip;
}
