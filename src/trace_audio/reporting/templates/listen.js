"use strict";
const CONTEXT = 0.4; // seconds played on each side of a span
const ALARM_HEIGHT = 0.6; // of a cue's lane
const [WAVE, SPECTRUM, CUE, AXIS] = [70, 140, 42, 20]; // heights in pixels

function bytes(base64) {
  const text = atob(base64), array = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) array[i] = text.charCodeAt(i);
  return array;
}

function clock(seconds, digits) {
  const rest = (seconds % 60).toFixed(digits);
  return `${Math.floor(seconds / 60)}:${rest < 10 ? "0" : ""}${rest}`;
}

function setUp(player) {
  const part = (selector) => player.querySelector(selector);
  const data = JSON.parse(part("script").textContent);
  const canvas = part("canvas"), audio = part("audio"), pen = canvas.getContext("2d");
  const [wave, ...cues] = data.lanes.map((lane) => ({ ...lane, values: bytes(lane.values) }));
  const bottom = WAVE + SPECTRUM + CUE * cues.length;
  const tiles = data.tiles.map(([first, count, jpeg]) => {
    const image = Object.assign(new Image(), { onload: redraw, src: `data:image/jpeg;base64,${jpeg}` });
    return { start: first * data.step, end: (first + count) * data.step, image };
  });
  audio.src = URL.createObjectURL(new Blob([bytes(data.sound)], { type: "audio/mpeg" }));
  canvas.style.height = `${bottom + AXIS}px`;
  let left = 0, shown = data.seconds, stopAt = Infinity, queued = false, drag = null;
  const x = (time) => ((time - left) / shown) * canvas.clientWidth;
  const timeAt = (event) => left + (event.offsetX / canvas.clientWidth) * shown;

  function show(centre, seconds) {
    shown = Math.min(Math.max(seconds, 1), data.seconds);
    left = Math.min(Math.max(centre - shown / 2, 0), data.seconds - shown);
    redraw();
  }

  // Each pixel shows the highest frame under it, so no peak is lost when zoomed out.
  function columns(values, paint) {
    const frames = shown / data.step / canvas.clientWidth;
    for (let column = 0; column < canvas.clientWidth; column++) {
      const first = left / data.step + column * frames;
      let peak = 0;
      for (let i = Math.floor(first); i < first + frames; i++) peak = Math.max(peak, values[i] ?? 0);
      paint(column, peak / 255);
    }
  }

  function label(text, y) {
    pen.fillStyle = "#fffd";
    pen.fillRect(0, y + 1, pen.measureText(text).width + 8, 15);
    pen.fillStyle = "#1c2430";
    pen.fillText(text, 4, y + 13);
  }

  function draw() {
    queued = false;
    const width = canvas.clientWidth;
    [canvas.width, canvas.height] = [width * devicePixelRatio, (bottom + AXIS) * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = "#4a6785";
    columns(wave.values, (column, v) => pen.fillRect(column, (WAVE * (1 - v)) / 2, 1, WAVE * v + 0.5));
    for (const { start, end, image } of tiles)
      if (image.complete && end > left && start < left + shown)
        pen.drawImage(image, x(start), WAVE, x(end) - x(start), SPECTRUM);
    cues.forEach((cue, index) => {
      const base = WAVE + SPECTRUM + CUE * (index + 1), height = CUE - 4;
      columns(cue.values, (column, v) => {
        pen.fillStyle = v > ALARM_HEIGHT ? "#c23b2e" : "#7d93ab";
        pen.fillRect(column, base - height * v - 0.5, 1, height * v + 1);
      });
      pen.fillStyle = "#667080";
      for (let dash = 0; dash < width; dash += 8) pen.fillRect(dash, base - height * ALARM_HEIGHT, 4, 0.6);
      label(cue.name, base - CUE);
    });
    pen.fillStyle = "#e0483833";
    for (const [start, end] of data.spans) pen.fillRect(x(start), 0, Math.max(x(end) - x(start), 3), bottom);
    label("waveform", 0);
    label("spectrogram, 0 to 8 kHz", WAVE);
    const tick = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 300, 600, 3600, 14400].find((t) => (t / shown) * width > 70) ?? shown;
    for (let i = Math.ceil(left / tick); i * tick < left + shown; i++) {
      pen.fillRect(x(i * tick), bottom, 1, 6);
      pen.fillText(clock(i * tick, tick < 1 ? 1 : 0), x(i * tick) + 3, bottom + 16);
    }
    if (audio.currentTime) pen.fillRect(x(audio.currentTime), 0, 1.5, bottom);
    if (audio.paused) return;
    if (!drag && audio.currentTime > left + shown) show(audio.currentTime + shown * 0.45, shown);
    stopIfDue();
    redraw();
  }

  function redraw() {
    if (!queued) requestAnimationFrame(draw);
    queued = true;
  }

  function stopIfDue() {
    if (audio.currentTime >= stopAt) audio.pause();
  }

  function play(start, end = Infinity) {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
    [audio.currentTime, stopAt] = [Math.max(start, 0), end];
    audio.play().then(redraw, redraw);
  }

  function playSpan([start, end]) {
    show((start + end) / 2, Math.min(shown, end - start + 10));
    play(start - CONTEXT, end + CONTEXT);
  }

  player.querySelectorAll(".span").forEach((button, i) => (button.onclick = () => playSpan(data.spans[i])));
  part(".play").onclick = () => (audio.paused ? play(audio.ended ? 0 : audio.currentTime) : audio.pause());
  part(".in").onclick = () => show(left + shown / 2, shown / 3);
  part(".out").onclick = () => show(left + shown / 2, shown * 3);
  part(".whole").onclick = () => show(0, data.seconds);
  audio.ontimeupdate = stopIfDue; // a hidden tab draws no frames
  canvas.onpointerdown = (event) => {
    drag = { x: event.offsetX, left, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag || !(drag.moved ||= Math.abs(event.offsetX - drag.x) > 4)) return;
    show(drag.left + shown / 2 - ((event.offsetX - drag.x) / canvas.clientWidth) * shown, shown);
  };
  canvas.onpointerup = (event) => {
    const span = data.spans.find(([start, end]) => x(start) - 3 <= event.offsetX && event.offsetX <= x(end) + 3);
    if (drag && !drag.moved) span ? playSpan(span) : play(timeAt(event));
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  new ResizeObserver(redraw).observe(canvas);
}

// A player is built when it first nears the screen, so a page of many recordings opens quickly.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    watcher.unobserve(target);
    setUp(target);
  }
}, { rootMargin: "1000px" });
document.querySelectorAll(".player").forEach((player) => watcher.observe(player));
