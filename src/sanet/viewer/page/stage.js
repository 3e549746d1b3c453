// The canvas: a small picture of the whole frame, and over it a detailed one of what is in view.
const MARGINS = { left: 88, right: 16, top: 16, bottom: 16 };
const MOST_ZOOM = 16, MOST_SIDE = 4096, SETTLE_MS = 140;

export class Stage {
  size = null; // of the image, in its pixels
  scale = 1; // screen pixels to one of the image's
  origin = [0, 0];
  fitted = true;
  whole = null;
  detail = null;
  onSettle = () => {};
  onDraw = () => {};

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    const tile = new OffscreenCanvas(20, 20).getContext("2d");
    for (const [colour, x, y, side] of [["#fff", 0, 0, 20], ["#d5d8dc", 0, 0, 10], ["#d5d8dc", 10, 10, 10]]) {
      tile.fillStyle = colour;
      tile.fillRect(x, y, side, side);
    }
    this.chequers = this.pen.createPattern(tile.canvas, "repeat");
    new ResizeObserver(() => {
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      this.fitted ? this.fit() : this.moved();
    }).observe(canvas);
    canvas.addEventListener("wheel", event => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1); // a pinch sets ctrlKey
      this.zoom(Math.exp(-pixels / 400), [event.offsetX, event.offsetY]);
    }, { passive: false });
  }

  frame(size) {
    this.size = size;
    this.detail = null;
    this.fit();
  }

  fit() {
    if (!this.size) return this.draw();
    const room = this.room();
    this.scale = this.fittingScale();
    this.origin = [MARGINS.left, MARGINS.top].map((margin, axis) => margin + (room[axis] - this.scale * this.size[axis]) / 2);
    this.fitted = true;
    this.moved();
  }

  room() {
    const { clientWidth, clientHeight } = this.canvas;
    return [clientWidth - MARGINS.left - MARGINS.right, clientHeight - MARGINS.top - MARGINS.bottom];
  }

  fittingScale() {
    return Math.max(0.001, Math.min(...this.room().map((side, axis) => side / this.size[axis])));
  }

  zoom(factor, around = [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]) {
    if (!this.size) return;
    const fitting = this.fittingScale(), place = this.toImage(around);
    this.scale = Math.min(Math.max(this.scale * factor, Math.min(fitting, 1) / 4), Math.max(fitting, MOST_ZOOM));
    this.origin = around.map((at, axis) => at - place[axis] * this.scale);
    this.fitted = false;
    this.moved();
  }

  pan(by) {
    const screen = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.origin = this.origin.map((at, axis) => // some of the picture stays in view
      Math.min(Math.max(at + by[axis], 120 - this.size[axis] * this.scale), screen[axis] - 120));
    this.fitted = false;
    this.moved();
  }

  toImage = place => place.map((at, axis) => (at - this.origin[axis]) / this.scale);
  toScreen = place => place.map((at, axis) => at * this.scale + this.origin[axis]);
  within = place => place.map((at, axis) => Math.min(Math.max(at, 0), this.size[axis]));

  // The box in view and the side to draw it at; or null, if the whole picture is fine enough.
  wantedDetail(tolerance) {
    const density = Math.min(1, this.scale * devicePixelRatio);
    if (!this.whole || density <= tolerance * this.whole.width / this.size[0] && density < 1 || this.whole.width >= this.size[0]) return null;
    const first = this.within(this.toImage([0, 0])).map(Math.floor);
    const last = this.within(this.toImage([this.canvas.clientWidth, this.canvas.clientHeight])).map(Math.ceil);
    const sides = last.map((at, axis) => at - first[axis]);
    if (Math.min(...sides) < 1) return null;
    return { box: [...first, ...last], side: Math.min(MOST_SIDE, Math.ceil(Math.max(...sides) * density)) };
  }

  moved() {
    this.draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.onSettle(), SETTLE_MS);
  }

  draw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      this.pen.reset();
      this.pen.scale(devicePixelRatio, devicePixelRatio);
      if (this.whole) this.paint(this.whole, [0, 0, ...this.size]);
      if (this.detail) this.paint(this.detail.picture, this.detail.box);
      this.onDraw(this.pen);
    });
  }

  paint(picture, box) {
    const snap = at => Math.round(at * devicePixelRatio) / devicePixelRatio;
    const [left, top, right, bottom] = [...this.toScreen(box.slice(0, 2)), ...this.toScreen(box.slice(2))].map(snap);
    const isExact = picture.width >= box[2] - box[0];
    this.pen.imageSmoothingEnabled = !isExact || this.scale < 3;
    this.pen.fillStyle = this.chequers;
    this.pen.fillRect(left, top, right - left, bottom - top);
    this.pen.drawImage(picture, left, top, right - left, bottom - top);
  }
}
