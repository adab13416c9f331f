// The widget has no view. It passes messages between the kernel and the report's own element.

export default {
  initialize({ model }) {
    const channel = model.get("channel");
    const tell = (detail) => window.dispatchEvent(new CustomEvent(`${channel}:answer`, { detail }));
    const ask = (event) => model.send(event.detail);
    const leave = () => {
      window.removeEventListener(`${channel}:ask`, ask);
      tell(JSON.stringify({ goodbye: true }));
    };
    window.addEventListener(`${channel}:ask`, ask);
    // A kernel that restarts closes no widget. The notebook only marks them all as cut off.
    model.on("comm_live_update", leave);
    model.on("msg:custom", tell);
    model.send(JSON.stringify({ hello: true }));
    return leave;
  },
};
