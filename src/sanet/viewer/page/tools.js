// What the pointer does on the stage, and the marks that it leaves.
import { $, chosen } from "./elements.js";

const GREEN = "#12b886", RED = "#f03e3e", SLIP = 4;

export class Tools {
  gesture = null;
  hover = null;
  spaceHeld = false;
  unanswered = []; // strokes that the picture does not show yet

  constructor(stage, { isReady, edit, focus }) {
    Object.assign(this, { stage, isReady, edit, focus });
    const { canvas } = stage, at = event => [event.offsetX, event.offsetY];
    canvas.onpointerdown = event => {
      if (!stage.size || event.button === 2) return;
      canvas.setPointerCapture(event.pointerId);
      const moves = this.spaceHeld || event.button === 1 || !isReady();
      this.gesture = { tool: moves ? "move" : chosen("tool"), start: at(event), last: at(event), path: [stage.toImage(at(event))] };
    };
    canvas.onpointermove = event => this.move(at(event));
    canvas.onpointerup = () => this.end();
    canvas.onpointercancel = () => { this.gesture = null; };
    canvas.onpointerleave = () => { this.hover = null; stage.draw(); };
    for (const [type, held] of [["keydown", true], ["keyup", false]]) {
      addEventListener(type, event => {
        if (event.code !== "Space" || held && !this.hover) return;
        if (this.hover) event.preventDefault();
        this.spaceHeld = held;
      });
    }
  }

  move(place) {
    const { gesture, stage } = this;
    this.hover = place;
    if (gesture) {
      gesture.dragged ||= Math.hypot(...place.map((at, axis) => at - gesture.start[axis])) > SLIP;
      if (paints(gesture.tool) || gesture.tool === "box") gesture.path.push(stage.toImage(place));
      else if (gesture.dragged) stage.pan(place.map((at, axis) => at - gesture.last[axis]));
      gesture.last = place;
    }
    stage.draw();
  }

  end() {
    const { gesture, stage } = this;
    if (!gesture) return;
    this.gesture = null;
    const { tool, path, dragged } = gesture, point = path[0].map(Math.floor);
    if (paints(tool)) {
      const stroke = this.stroke(gesture);
      this.unanswered.push(stroke);
      this.edit(edits => ({ strokes: [...edits.strokes, stroke] })).finally(() => { this.unanswered.shift(); stage.draw(); });
    } else if (tool === "box") {
      const box = this.box(gesture);
      if (box[2] > box[0] && box[3] > box[1]) this.edit(() => ({ box }));
    } else if (!dragged && point.every((at, axis) => at >= 0 && at < stage.size[axis])) {
      if (tool === "focus") this.focus(point);
      if (tool === "add") this.edit(edits => ({ points: [...edits.points, point] }));
      if (tool === "exclude") this.edit(edits => ({ exclude: [...edits.exclude, point] }));
    }
    stage.draw();
  }

  stroke({ tool, path }) {
    const tenths = place => place.map(at => Math.round(10 * at - 5) / 10);
    return { path: path.map(tenths), radius: $("brush").value / 2 / this.stage.scale, erases: tool === "eraser" };
  }

  box({ path }) {
    const corners = [path[0], path.at(-1)].map(place => this.stage.within(place).map(Math.round));
    return [Math.min, Math.max].flatMap(end => [0, 1].map(axis => end(corners[0][axis], corners[1][axis])));
  }

  // `edits` are null in layers that show no marks.
  draw(pen, edits) {
    const { gesture, stage } = this;
    pen.lineCap = pen.lineJoin = "round";
    for (const { path, radius, erases } of [...this.unanswered, ...(paints(gesture?.tool) ? [this.stroke(gesture)] : [])]) {
      line(pen, `${erases ? RED : GREEN}99`, 2 * radius * stage.scale, () => [path[0], ...path].forEach(place => pen.lineTo(...stage.toScreen(place))));
    }
    const box = gesture?.tool === "box" ? this.box(gesture) : edits?.box;
    if (box) {
      const sides = [box[2] - box[0], box[3] - box[1]].map(side => side * stage.scale);
      outlined(pen, () => pen.rect(...stage.toScreen(box.slice(0, 2)), ...sides));
    }
    for (const [points, adds] of [[edits?.points, true], [edits?.exclude, false]]) {
      for (const [x, y] of (points ?? []).map(point => stage.toScreen(point.map(at => at + 0.5)))) {
        line(pen, "#fff", 20, () => pen.arc(x, y, 0.1, 0, 7));
        line(pen, adds ? GREEN : RED, 16, () => pen.arc(x, y, 0.1, 0, 7));
        line(pen, "#fff", 2, () => { pen.rect(x - 4, y, 8, 0); if (adds) pen.rect(x, y - 4, 0, 8); });
      }
    }
    if (this.hover && paints(chosen("tool")) && this.isReady()) outlined(pen, () => pen.arc(...this.hover, $("brush").value / 2, 0, 7));
  }
}

export const paints = tool => tool === "brush" || tool === "eraser";

function line(pen, colour, width, trace) {
  pen.beginPath();
  trace();
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}

function outlined(pen, trace) {
  line(pen, "#0008", 3.5, trace);
  line(pen, "#fff", 1.5, trace);
}
