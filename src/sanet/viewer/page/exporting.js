// The export dialog.
import { $, ask, counted } from "./elements.js";
import { request, say } from "./server.js";

const form = $("export-dialog").firstElementChild, fields = form.elements;
const FLAGS = ["cutout", "crop", "jpeg", "fusion", "depth", "autofocus", "overwrite"];

export async function exportScenes(list, background, usualFolder) {
  const groups = { this: [list.find(list.current)], edited: list.scenes.filter(scene => scene.edited), all: list.scenes };
  form.onchange = () => {
    for (const choice of fields.which) choice.disabled = !groups[choice.value].length;
    if (!groups[fields.which.value].length) fields.which.value = "this";
    fields.results.disabled = Boolean(fields.dataset.value);
    fields.crop.disabled = !fields.cutout.checked;
    fields.jpeg.disabled = !fields.cutout.checked || !background;
    fields.depth.disabled = !fields.fusion.checked;
  };
  fields.folder.value ||= usualFolder;
  fields.overwrite.checked = false;
  form.onchange();
  if (!await ask($("export-dialog"))) return;
  const folder = fields.folder.value.trim().replace(/^"(.*)"$/, "$1");
  const flags = Object.fromEntries(FLAGS.map(name => [name, fields[name].matches(":checked:enabled")]));
  const scenes = groups[fields.which.value].map(scene => scene.id);
  const outcome = await request("POST", "export", { folder, scenes, background, dataset: Boolean(fields.dataset.value), ...flags });
  report(`Wrote ${counted(outcome.done, "scene")} to ${folder}`, outcome);
}

export function report(text, { failed }) {
  say(failed ? `${text}. ${failed} failed; the list says why.` : text, failed > 0);
}
