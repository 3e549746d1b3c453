export const $ = id => document.getElementById(id);
export const fromTemplate = id => $(id).content.firstElementChild.cloneNode(true);
export const radio = (name, value) => document.querySelector(`[name=${name}][value=${value}]`);
export const chosen = name => document.querySelector(`[name=${name}]:checked`).value;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Resolves to the value of the button that closed the dialog, or to "".
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
