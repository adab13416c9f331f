// The Code tab: the Python that parses this data.

import { copyButton, folderText } from "./controls.js";
import { h } from "./dom.js";

const PYTHON_PARTS =
  /(#.*)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(import|from|as|def|return|for|in|if|else|lambda|None|True|False)\b|\b(\d+(?:\.\d+)?)\b/;
const PYTHON_CLASSES = [null, "comment", "literal", "keyword", "figure"];

/** Splitting on a pattern with four groups gives plain text and then each group, in turn. */
function coloredPython(code) {
  return code.split(PYTHON_PARTS).map((part, position) => {
    const name = PYTHON_CLASSES[position % PYTHON_CLASSES.length];
    return part && name ? h(`span.${name}`, part) : part;
  });
}

/** @param {View} view */
export function codePanel({ data }) {
  return [
    h(
      "div.toolbar",
      h(
        "p.status",
        h("b", "Python that parses this data"),
        folderText(data, " · run it in the folder "),
      ),
      copyButton(data.code, "Copy the code"),
    ),
    h("div.scroller.code", { tabindex: 0 }, h("pre", h("code", coloredPython(data.code)))),
  ];
}
