// Plays the 2D example through its keys, and sends its log and pictures to the server.
(() => {
  const send = (what, body) => fetch(`/${what}`, { method: "POST", body });
  const frame = () => new Promise(requestAnimationFrame);
  const frames = async count => { while (count--) await frame(); };
  const canvas = () => document.getElementById("maquette");
  let heard = "";

  console.log = text => { heard += text; send("log", String(text).replaceAll("%c", "")); };
  console.error = text => send("error", String(text));
  addEventListener("error", event => send("error", event.message));
  addEventListener("unhandledrejection", event => send("error", String(event.reason)));

  // A WebGL canvas is blank between frames unless it is asked to keep them.
  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, settings) {
    return getContext.call(this, kind, { ...settings, preserveDrawingBuffer: true });
  };

  async function hear(words) {
    while (!heard.includes(words)) await frame();
    heard = "";
  }

  async function picture() {
    await frames(20);
    await send("picture", await new Promise(done => canvas().toBlob(done)));
  }

  async function press(code, until) {
    canvas().dispatchEvent(new KeyboardEvent("keydown", { code, key: code }));
    await hear(until);
    canvas().dispatchEvent(new KeyboardEvent("keyup", { code, key: code }));
  }

  (async () => {
    await hear("entered menu");
    await picture();
    await press("Enter", "streamed");
    await picture();
    await press("KeyS", "saved");
    await press("ArrowRight", "entered cave");
    await picture();
    await press("KeyL", "streamed");
    await picture();
  })();
})();
