// Arrow keys within a group of controls, so that the group is a single tab stop.

function nearestInLine(items, from, sign) {
  const origin = from.getBoundingClientRect();
  const distance = (item) => {
    const box = item.getBoundingClientRect();
    const down = sign * (box.top - origin.top);
    return down > 2 ? down * 1000 + Math.abs(box.left - origin.left) : Infinity;
  };
  const distances = items.map(distance);
  const least = Math.min(...distances);
  return least < Infinity ? items[distances.indexOf(least)] : null;
}

export function itemForKey(items, from, key) {
  const at = items.indexOf(from);
  if (key === "ArrowLeft") return items[at - 1];
  if (key === "ArrowRight") return items[at + 1];
  if (key === "ArrowUp") return nearestInLine(items, from, -1);
  if (key === "ArrowDown") return nearestInLine(items, from, 1);
  return { Home: items[0], End: items.at(-1) }[key];
}

/** `pick` chooses where a key leads. With `activate`, moving to an item also presses it. */
export function roving(group, selector, { activate = false, pick = itemForKey } = {}) {
  const items = () => [...group.querySelectorAll(selector)];
  const rest = (current) => items().forEach((item) => (item.tabIndex = item === current ? 0 : -1));
  const chosen = "[aria-selected=true], [aria-checked=true]";
  rest(items().find((item) => item.matches(chosen)) ?? items()[0]);
  group.addEventListener("focusin", ({ target }) => target.matches(selector) && rest(target));
  group.addEventListener("keydown", (event) => {
    if (!event.target.matches(selector) || event.altKey || event.metaKey) return;
    const next = pick(items(), event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
    if (activate) next.click();
  });
  return group;
}
