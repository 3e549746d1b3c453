// The list of scenes. A row is touched only when its scene has changed.
import { $, counted, fromTemplate } from "./elements.js";
import { request } from "./server.js";

export class List {
  scenes = [];
  shown = [];
  rows = new Map();
  current = null;

  constructor(choose) {
    this.choose = choose;
    $("filter").oninput = $("order").onchange = () => this.arrange();
  }

  async refresh() {
    this.scenes = await request("GET", "scenes");
    for (const scene of this.scenes) this.fill(scene);
    this.arrange();
    $("count").textContent = counted(this.scenes.length, "scene");
    $("check").disabled = this.scenes.every(scene => "confidence" in scene);
    $("list-controls").hidden = this.scenes.length < 2;
  }

  find = id => this.scenes.find(scene => scene.id === id);

  mark(id) {
    this.rows.get(this.current)?.firstChild.removeAttribute("aria-current");
    this.current = id;
    this.rows.get(id)?.firstChild.setAttribute("aria-current", "true");
    this.rows.get(id)?.scrollIntoView({ block: "nearest" });
  }

  step(by) {
    const next = this.shown[this.shown.findIndex(scene => scene.id === this.current) + by];
    if (next) this.choose(next.id);
  }

  fill(scene) {
    if (!this.rows.has(scene.id)) {
      const row = fromTemplate("scene-row");
      row.querySelector("img").src = `scenes/${scene.id}/first-look?side=160`;
      row.querySelector("img").onerror = () => row.querySelector("img").classList.add("missing");
      row.querySelector("strong").textContent = scene.name;
      row.firstChild.onclick = () => this.choose(scene.id);
      this.rows.set(scene.id, row);
    }
    const row = this.rows.get(scene.id), state = JSON.stringify(scene);
    if (row.state === state) return;
    row.state = state;
    row.className = scene.error ? "error" : scene.doubtful ? "doubtful" : "";
    row.title = scene.error ?? scene.name;
    row.querySelector("small").textContent = scene.error ?? words(scene);
  }

  arrange() {
    const wanted = $("filter").value.toLowerCase(), list = $("scenes");
    const doubt = scene => scene.error ? -1 : scene.confidence ?? 2;
    this.shown = this.scenes.filter(scene => scene.name.toLowerCase().includes(wanted));
    if ($("order").value === "confidence") this.shown.sort((one, other) => doubt(one) - doubt(other));
    const rows = this.shown.map(scene => this.rows.get(scene.id));
    if (rows.length !== list.children.length || rows.some((row, index) => row !== list.children[index])) list.replaceChildren(...rows);
  }
}

export function words({ state, confidence, doubtful, edited }) {
  const found = state === "new" ? "Not checked" : state === "no subject" ? "No subject"
    : `${doubtful ? "Worth a look" : "Confidence"} ${confidence.toFixed(2)}`;
  return found + (edited ? " · edited" : "");
}
