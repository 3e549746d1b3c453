// Requests, and the page's account of them: progress, cancelling and messages.
import { $, fromTemplate } from "./elements.js";

const POLL_MS = 300;
let waiting = 0, polling = false;
export const events = new EventTarget();

export async function request(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  waiting++;
  watch();
  try {
    const response = await fetch(path, { method, headers, signal, body: isJson ? JSON.stringify(body) : body })
      .catch(error => { throw signal?.aborted ? error : new Error("the viewer does not answer; start sanet view again"); });
    const isPicture = response.headers.get("Content-Type").startsWith("image/");
    const answer = await (isPicture ? response.blob() : response.json());
    if (!response.ok) throw Object.assign(new Error(answer.error), { cancelled: answer.cancelled });
    return answer;
  } finally {
    waiting--;
  }
}

export function say(text, isError = false) {
  if ([...$("messages").children].some(row => row.firstChild.textContent === text)) return;
  const row = fromTemplate("message-row");
  row.firstChild.textContent = text;
  row.classList.toggle("error", isError);
  row.lastChild.onclick = () => row.remove();
  $("messages").append(row);
  setTimeout(() => row.remove(), isError ? 20000 : 8000);
}

export function complain(error) {
  if (!error.cancelled && error.name !== "AbortError") say(error.message, true);
}

export function progressRow(cancel) {
  const row = fromTemplate("task-row"), [label, bar, button] = row.children;
  button.onclick = () => { button.disabled = true; cancel(); };
  $("tasks").append(row);
  return {
    show(text, share) {
      label.textContent = text;
      share === null ? bar.removeAttribute("value") : (bar.value = share);
    },
    remove: () => row.remove(),
  };
}

// Shows the server's long work for as long as there is any, or an answer is awaited.
export async function watch() {
  if (polling) return;
  polling = true;
  const rows = new Map();
  let tasks = [], batch = false;
  do {
    await new Promise(resolve => setTimeout(resolve, POLL_MS));
    tasks = await fetch("tasks").then(response => response.ok ? response.json() : []).catch(() => []);
    // A scene's tasks queue up behind its first.
    tasks = tasks.filter((task, index) => tasks.findIndex(other => other.scene && other.scene === task.scene) === index || !task.scene);
    for (const [id, row] of rows) if (!tasks.some(task => task.id === id)) { row.remove(); rows.delete(id); }
    for (const { id, title, step, share } of tasks) {
      if (!rows.has(id)) rows.set(id, progressRow(() => request("DELETE", `tasks/${id}`)));
      rows.get(id).show(step ? `${title}: ${step}` : title, share);
    }
    if (batch) events.dispatchEvent(new Event("batch"));
    batch = tasks.some(task => !task.scene);
  } while (waiting || tasks.length);
  polling = false;
}
