// Files and folders, dropped or chosen, on their way to the server.
import { $, ask, counted } from "./elements.js";
import { complain, progressRow, request } from "./server.js";

export const suffixOf = name => name.toLowerCase().match(/\.[^./]*$/)?.[0];

export function acceptFiles(settings, added) {
  const take = files => send(files, settings).then(ids => ids && added(ids)).catch(complain);
  for (const input of [$("files"), $("folder")]) {
    input.onchange = () => {
      take([...input.files].map(file => ({ file, path: file.webkitRelativePath || file.name })));
      input.value = "";
    };
  }
  addEventListener("dragover", event => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", event => event.relatedTarget || document.body.classList.remove("dropping"));
  addEventListener("drop", async event => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter(item => item.kind === "file");
    const found = items.map(item => {
      const entry = item.webkitGetAsEntry(), file = item.getAsFile();
      return entry?.isDirectory ? filesIn(entry) : [{ file, path: file.name }];
    });
    if (found.length) take((await Promise.all(found)).flat());
  });
}

async function filesIn(entry) {
  if (entry.isFile) return [{ file: await new Promise((resolve, reject) => entry.file(resolve, reject)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader(), entries = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) entries.push(...some);
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function send(found, { suffixes, containers }) {
  const isHidden = path => /(^|\/)(\.|__MACOSX)/.test(path);
  const files = found.filter(({ path }) => suffixes.includes(suffixOf(path)) && !isHidden(path));
  const folders = new Set(files.map(({ path }) => path.replace(/[^/]*$/, ""))), [folder] = folders;
  let separate = false;
  if (files.length > 1 && folders.size === 1 && folder.split("/").length <= 2) {
    $("drop-title").textContent = `What are these ${files.length} files?`;
    const answer = files.some(({ path }) => containers.includes(suffixOf(path))) ? "separate" : await ask($("drop-dialog"));
    if (!answer) return null;
    separate = answer === "separate";
    const name = files.map(({ path }) => path).sort()[0].replace(/\.[^.]*$/, "");
    if (!separate && !folder) for (const each of files) each.path = `${name}/${each.path}`;
  }
  const key = await request("POST", "drops", { separate, files: files.map(({ file, path }) => ({ path, size: file.size })) });
  const stop = new AbortController(), row = progressRow(() => stop.abort());
  try {
    for (const [number, { file }] of files.entries()) {
      row.show(`Copying ${counted(files.length, "file")}`, number / files.length);
      await request("PUT", `files/${key}/${number}`, file, stop.signal);
    }
    return await request("POST", `drops/${key}`);
  } finally {
    row.remove();
    await request("DELETE", `drops/${key}`); // if it is unfinished
  }
}
