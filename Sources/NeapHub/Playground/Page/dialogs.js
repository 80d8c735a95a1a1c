import { button, element, part } from "./dom.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [text]
 * @property {string} action What the button that agrees says.
 * @property {string} [label] Of the field, if there is one.
 * @property {Record<string, string | boolean>} [field] Its attributes.
 * @property {boolean} [insists] It has no way to say no.
 */

/**
 * @param {Question} question
 * @returns {Promise<string | undefined>} What was typed, or undefined if the answer was no.
 */
export function ask({ title, text, action, label, field, insists }) {
  const input = element("input", { autocomplete: "off", spellcheck: "false", ...field });
  const dialog = element("dialog", { "aria-label": title });
  const cancel = insists ? [] : [button("Cancel", {}, () => dialog.close())];
  const form = element("form", {}, element("h2", {}, title));
  if (text) form.append(element("p", { class: "faint" }, text));
  if (label) form.append(element("label", {}, label, input));
  form.append(element("div", { class: "row" }, ...cancel, element("button", { class: "primary" }, action)));
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  dialog.append(form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue ? input.value : undefined);
    };
  });
}

/** @param {Question} question */
export const agrees = async (question) => (await ask(question)) !== undefined;

let noticeTimer = 0;

/** @param {string} text Shown for a few seconds. */
export function tell(text) {
  part("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => part("notice").replaceChildren(), 3000 + 50 * text.length);
}

/**
 * An event handler that tells of any error in its work.
 * @param {() => Promise<unknown>} work
 */
export const telling = (work) => () => work().catch((error) => tell(error.message));
