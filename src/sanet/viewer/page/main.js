// Joins the controls to the open scene.
import { acceptFiles, suffixOf } from "./drops.js";
import { $, ask, chosen, counted, radio } from "./elements.js";
import { exportScenes, report } from "./exporting.js";
import { List, words } from "./list.js";
import { Scene } from "./scene.js";
import { complain, events, request } from "./server.js";
import { Stage } from "./stage.js";
import { Tools, paints } from "./tools.js";

const HINTS = {
  move: "Drag to move, and scroll to zoom.",
  focus: "Click a place to see it sharp.",
  add: "Click a thing to add it.",
  exclude: "Click a thing to leave it out.",
  box: "Drag a box around a thing.",
  brush: "Paint what belongs to the subject.",
  eraser: "Paint what does not belong.",
};
const clicks = tool => ["add", "exclude", "box"].includes(tool);

let scene = null, pictureName = null;
const stage = new Stage($("canvas")), list = new List(choose);
const tools = new Tools(stage, { isReady: () => Boolean(scene?.shown), edit, focus });

function choose(id) {
  if (scene) scene.closed = true;
  scene = id && new Scene(id, stage, look, changed);
  if (!scene) Object.assign(stage, { whole: null }).frame(null);
  history.replaceState(null, "", `#${id ?? ""}`);
  list.mark(id);
  $("slice").max = 0;
  update();
  return scene?.open().then(prepareClicks);
}

function changed() {
  const count = scene.facts?.slices.length ?? 0;
  if (count && $("slice").max !== String(count - 1)) Object.assign($("slice"), { max: count - 1, value: count >> 1 });
  update();
  list.refresh().catch(complain);
}

function background() {
  const choice = $("background").value;
  return { colour: $("colour").value, picture: pictureName }[choice] ?? (choice === "picture" ? null : choice || null);
}

function look() {
  const layer = chosen("layer");
  if (layer === "slice") return { layer, index: $("slice").value };
  return layer === "cutout" && background() ? { layer, background: background() } : { layer };
}

// Brings every control in line with the scene.
function update() {
  const { facts, failure, history } = scene ?? {}, slices = facts?.slices ?? [], row = facts ?? list.find(list.current);
  for (const [control, fallback] of [[radio("layer", "slice"), "image"], [radio("layer", "depth"), "image"], [radio("tool", "focus"), "move"]]) {
    control.disabled = Boolean(facts) && !slices.length;
    if (control.disabled && control.checked) radio(control.name, fallback).checked = true;
  }
  const layer = chosen("layer"), tool = chosen("tool"), index = $("slice").valueAsNumber;
  const visible = {
    empty: !scene, failure, layers: scene, tools: facts, zoom: facts, hint: facts,
    "slice-controls": facts && layer === "slice",
    "depth-controls": facts && layer === "depth",
    "cutout-controls": facts && layer === "cutout",
    "brush-controls": facts && paints(tool),
    "click-controls": facts && clicks(tool) && layer !== "slice",
    colour: $("background").value === "colour",
    picture: $("background").value === "picture",
    reset: row?.edited,
    remove: row?.dropped,
  };
  for (const [id, isVisible] of Object.entries(visible)) $(id).hidden = !isVisible;
  $("undo").disabled = !facts || !history.undo.length;
  $("redo").disabled = !facts || !history.redo.length;
  $("export").disabled = !scene;
  $("name").textContent = row?.name ?? "";
  document.title = row ? `${row.name} · sanet` : "sanet";
  $("facts").textContent = facts ? `${facts.size.join(" × ")} · ${slices.length ? counted(slices.length, "slice") : "photograph"} · ${words(facts)}` : "";
  $("hint").textContent = HINTS[tool];
  $("canvas").dataset.tool = tool;
  $("keep").checked = facts?.edits.add;
  if (slices[index]) {
    $("slice-name").textContent = `${index} · ${slices[index].label.split(/[\\/]/).at(-1)}`;
    $("used").checked = slices[index].used;
    $("used").disabled = !slices[index].used && !facts.edits.without.includes(index); // black or blown out
  }
  if (failure) {
    $("failure").querySelector("h2").textContent = failure.cancelled ? "Opening was cancelled" : `${row.name} did not open`;
    $("failure").querySelector("p").textContent = failure.cancelled ? "" : failure.message;
  }
  stage.draw();
}

function redraw() {
  update();
  scene?.show();
}

function edit(change) {
  if (!["mask", "cutout"].includes(chosen("layer"))) radio("layer", "mask").click();
  return scene.edit(change);
}

async function focus([x, y]) {
  $("slice").value = await request("GET", `${scene.path}/sharp-slice?x=${x}&y=${y}`);
  radio("layer", "slice").checked = true;
  redraw();
}

function prepareClicks() {
  if (scene?.facts && clicks(chosen("tool"))) request("POST", `${scene.path}/clicks`).catch(complain);
}

async function added(ids) {
  await list.refresh();
  choose(ids[0] ?? list.current);
}

function nudge(slider, by) {
  slider.value = slider.valueAsNumber + by;
  redraw();
}

function stepSlice(by) {
  radio("layer", "slice").click();
  nudge($("slice"), by);
}

function onKey(event) {
  const key = `${event.ctrlKey || event.metaKey ? `mod+${event.shiftKey ? "shift+" : ""}` : ""}${event.key?.toLowerCase()}`;
  const ownsArrows = event.target.matches("select, [type=range], [type=radio]:focus-visible");
  if (event.altKey || event.target.matches("[type=search], dialog *") || key.startsWith("arrow") && ownsArrows) return;
  const control = [...document.querySelectorAll("[data-key]")].find(each => each.dataset.key.split(" ").includes(key) && each.checkVisibility());
  const action = {
    arrowup: () => list.step(-1), arrowdown: () => list.step(1),
    arrowleft: () => stepSlice(-1), arrowright: () => stepSlice(1),
    "[": () => nudge($("brush"), -4), "]": () => nudge($("brush"), 4),
  }[key] ?? (control && (() => control.click()));
  if (!action) return;
  event.preventDefault();
  action();
}

const settings = await request("GET", "settings");
const actions = {
  undo: () => scene.undo(),
  redo: () => scene.redo(),
  reset: () => scene.reset(),
  retry: () => choose(scene.id),
  fit: () => stage.fit(),
  pixels: () => stage.zoom(1 / devicePixelRatio / stage.scale),
  "zoom-in": () => stage.zoom(Math.SQRT2),
  "zoom-out": () => stage.zoom(Math.SQRT1_2),
  help: () => ask($("help-dialog")),
  sample: async () => added(await request("POST", "sample")),
  export: () => scene.queue.then(() => exportScenes(list, background(), settings.output)).finally(() => list.refresh()),
  check: () => request("POST", "check").then(outcome => report(`Checked ${counted(outcome.done, "scene")}`, outcome)).finally(() => list.refresh()),
  keep: () => { const add = $("keep").checked; return edit(() => ({ add })); },
  used() {
    const index = $("slice").valueAsNumber, used = $("used").checked;
    return scene.edit(({ without }) => ({ without: [...without.filter(each => each !== index), ...(used ? [] : [index])] }));
  },
  async remove() {
    if (!await ask($("remove-dialog"))) return;
    await request("DELETE", scene.path);
    await list.refresh();
    choose(list.shown[0]?.id ?? null);
  },
  theme() {
    const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
    document.documentElement.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
  },
};

for (const [id, action] of Object.entries(actions)) $(id).onclick = () => { action(); };
for (const button of document.querySelectorAll("[data-picks]")) button.onclick = () => $(button.dataset.picks).click();
for (const button of document.querySelectorAll("[data-closes]")) button.onclick = () => button.closest("dialog").close();
$("layers").onchange = $("slice").oninput = $("background").onchange = $("colour").onchange = redraw;
$("tools").onchange = () => { update(); prepareClicks(); };
$("picture-file").onchange = async ({ target: { files: [file] } }) => {
  pictureName = await request("POST", `files/background?suffix=${encodeURIComponent(suffixOf(file.name))}`, file);
  redraw();
};
stage.onSettle = () => scene?.sharpen();
stage.onDraw = pen => {
  $("scale").textContent = `${Math.round(100 * stage.scale * devicePixelRatio)}%`;
  tools.draw(pen, chosen("layer") === "mask" ? scene?.facts?.edits : null);
};
addEventListener("keydown", onKey);
addEventListener("unhandledrejection", event => { event.preventDefault(); complain(event.reason); });
events.addEventListener("batch", () => list.refresh());
acceptFiles(settings, added);
document.documentElement.dataset.theme = localStorage.theme ?? "";

await list.refresh();
choose((list.find(location.hash.slice(1)) ?? list.scenes[0])?.id ?? null);
