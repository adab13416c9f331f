// A sound: the outline of its waveform, and a player.

import { h, icon, isShown, svg } from "./dom.js";

function waveform({ peaks }) {
  const bars = peaks.map((peak, at) => `M${at + 0.5} ${50 - peak / 2 - 1}v${peak + 2}`);
  const attributes = { viewBox: `0 0 ${peaks.length || 1} 100`, preserveAspectRatio: "none" };
  return svg(
    "svg",
    { class: "waveform", "aria-hidden": true, ...attributes },
    svg("path", { d: bars.join("") }),
  );
}

function clipFacts({ seconds, rate, channels }) {
  const length = `${Number(seconds.toPrecision(3))} s · ${rate / 1000} kHz`;
  return channels > 1 ? `${length} · ${channels} channels` : length;
}

let playing = null;

function playButton(uri) {
  const button = h("button.play", { "aria-label": "Play", "aria-pressed": false, tabindex: -1 });
  button.addEventListener("click", (event) => {
    event.stopPropagation();
    const wasPlaying = button.ariaPressed === "true";
    playing?.pause();
    if (wasPlaying) return;
    playing = h("audio", {
      src: uri,
      onplay: () => (button.ariaPressed = true),
      // A sort or another tab takes the button away, and nothing else could stop it then.
      ontimeupdate: ({ target }) => isShown(button) || target.pause(),
      onpause: () => (button.ariaPressed = false),
    });
    // It is refused if another sound takes over before this one has started.
    playing.play().catch(() => {});
  });
  return button;
}

/** @param {Clip} clip */
export function briefClip(clip) {
  if (clip.error) return h("span.unplayable", icon("error"), clip.error);
  return h(
    "span.clip",
    clip.uri && playButton(clip.uri),
    waveform(clip),
    h("span.aside", clipFacts(clip)),
  );
}

/** @param {Clip} clip */
export function fullClip(clip) {
  if (clip.error) return briefClip(clip);
  return h(
    "figure.sound",
    waveform(clip),
    clip.uri && h("audio", { src: clip.uri, controls: true, onplay: () => playing?.pause() }),
    h("figcaption", [clipFacts(clip), clip.note].filter(Boolean).join(" · ")),
  );
}
