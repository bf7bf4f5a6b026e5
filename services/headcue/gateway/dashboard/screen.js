// A panel of live pictures. It asks for the next only when it has drawn the last.

import { keepOpen } from "./link.js";

const STALE_MS = 3000;

export function showPictures(section, topic, { minGapMs, decorate }) {
  const screen = section.querySelector(".screen");
  const canvas = screen.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const blank = () => screen.classList.remove("live");
  let frame, askedMs, staleTimer;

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
    opened: ask,
    lost: blank,
    async received(data, socket) {
      if (!(data instanceof Blob)) {
        frame = data;
        return;
      }
      await draw(data).catch(blank);
      setTimeout(ask, askedMs + minGapMs - performance.now(), socket);
    },
  });
}
