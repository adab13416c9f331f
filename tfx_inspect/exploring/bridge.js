// The widget has no view. It passes messages between the kernel and the report's own element.

export default {
  initialize({ model }) {
    const channel = model.get("channel");
    const tell = (detail) => window.dispatchEvent(new CustomEvent(`${channel}:answer`, { detail }));
    const ask = ({ detail }) => model.send(detail);
    window.addEventListener(`${channel}:ask`, ask);
    model.on("msg:custom", tell);
    model.send(JSON.stringify({ hello: true }));
    return () => {
      window.removeEventListener(`${channel}:ask`, ask);
      tell(JSON.stringify({ goodbye: true }));
    };
  },
};
