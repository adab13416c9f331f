// Follows the light or dark theme of whatever page holds the report.

const SYSTEM_DARK = matchMedia("(prefers-color-scheme: dark)");

function isDark(host) {
  if (host.hasAttribute("standalone")) return SYSTEM_DARK.matches;
  const { jpThemeLight, vscodeThemeKind } = document.body.dataset;
  if (vscodeThemeKind) return !vscodeThemeKind.endsWith("light");
  if (jpThemeLight) return jpThemeLight === "false";
  if (document.documentElement.getAttribute("theme") === "dark") return true; // Colab
  const [red, green, blue] = (getComputedStyle(host).color.match(/[\d.]+/g) ?? []).map(Number);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 150;
}

/** Returns the function that stops following. */
export function followTheme(host, frame) {
  const apply = () => (frame.dataset.theme = isDark(host) ? "dark" : "light");
  const observer = new MutationObserver(apply);
  for (const node of [document.documentElement, document.body])
    observer.observe(node, { attributes: true });
  SYSTEM_DARK.addEventListener("change", apply);
  apply();
  return () => {
    observer.disconnect();
    SYSTEM_DARK.removeEventListener("change", apply);
  };
}
