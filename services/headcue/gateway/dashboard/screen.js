// A panel of live pictures. It asks for the next only when it has drawn the last.

import { $, write } from "./dom.js";
import { keepOpen } from "./link.js";

const STALE_MS = 3000;

export function showPictures(panel, topic, { minGapMs, decorate, blanked }) {
  const screen = $(`${panel} .screen`);
  const canvas = screen.querySelector("canvas");
  const pen = canvas.getContext("2d");
  let frame, askedMs, staleTimer, refusal;

  function blank() {
    screen.classList.remove("live");
    blanked?.();
  }

  function ask(socket) {
    askedMs = performance.now();
    if (socket.readyState === WebSocket.OPEN) socket.send("next");
  }

  async function draw(jpeg) {
    const picture = await createImageBitmap(jpeg);
    [canvas.width, canvas.height] = [picture.width, picture.height];
    canvas.style.setProperty("--aspect", picture.width / picture.height);
    pen.drawImage(picture, 0, 0);
    pen.scale(picture.width / frame.width, picture.height / frame.height);
    picture.close();
    decorate?.(pen, frame);
    screen.classList.add("live");
    clearTimeout(staleTimer);
    staleTimer = setTimeout(blank, STALE_MS);
  }

  keepOpen(`pictures/${topic}`, {
    patienceMs: 10000,
    opened(socket) {
      refusal = null;
      ask(socket);
    },
    lost(fault) {
      refusal = fault?.status ? fault.message : null;
      blank();
    },
    async received(data, socket) {
      if (!(data instanceof Blob)) {
        frame = data;
        return;
      }
      await draw(data).catch(blank);
      setTimeout(ask, askedMs + minGapMs - performance.now(), socket);
    },
  });

  return { blank, explainBlank: (reason) => write(`${panel} .empty`, refusal ?? reason) };
}
