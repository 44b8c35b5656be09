// The organiser's console. It sends forms without leaving the page, and takes updates without disturbing the organiser.

import { Connection } from "tokenbrawl/connection.js";
import { find, findAll, setShown, setText } from "tokenbrawl/dom.js";

const OUTCOME_MILLISECONDS = 5000;
const REFUSAL_MILLISECONDS = 15000;
const PATIENCE_MILLISECONDS = 15000;
let outcomeTimer = 0;
/** The names that have been chosen in "Seed in order", the best first. @type {HTMLInputElement[]} */
let chosen = [];
/** The form that began the latest action. It keeps its text until that is done. @type {HTMLFormElement | null} */
let lastForm = null;

const dialog = () => /** @type {HTMLDialogElement} */ (find("dialog"));
/** @param {Node | undefined} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/** Parse a page from the server, which has escaped every name in it, and make its times local. @param {string} html */
function parse(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const time of page.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleTimeString([], { timeStyle: "short" });
  }
  return page;
}

/** Make `node` look like `fresh`. Elements are kept, and so is what was typed, opened or focused in them.
 * @param {ChildNode} node @param {ChildNode} fresh */
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element && fresh instanceof Element) || node.tagName !== fresh.tagName) {
    return node.replaceWith(fresh);
  }
  for (const { name } of [...node.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "aria-busy") node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const known = new Map([...node.children].map((child) => [child.id, child]));
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, place) => {
    const present = node.childNodes[place];
    const same = idOf(child) ? known.get(idOf(child)) : idOf(present) ? undefined : present;
    // Moving an element would take its focus away, so then those in front of it are moved instead.
    if (same?.contains(document.activeElement)) {
      node.append(...[...node.childNodes].slice(place, [...node.childNodes].indexOf(same)));
    } else if (!same || same !== present) node.insertBefore(same ?? child, present ?? null);
    if (same) update(same, child);
  });
  while (node.childNodes.length > wanted.length) node.lastChild?.remove();
}

/** @param {string} html */
function receive(html) {
  const page = parse(html);
  for (const part of findAll("[data-live]")) update(part, find(`#${part.id}`, page));
}

/** @param {string} words @param {boolean} refused */
function tell(words, refused) {
  const place = find(dialog().open ? "#dialog-refusal" : "#outcome");
  setText(place, words);
  setShown(place, true);
  place.classList.toggle("refusal", refused);
  clearTimeout(outcomeTimer);
  const hide = () => setShown(find("#outcome"), false);
  outcomeTimer = setTimeout(hide, refused ? REFUSAL_MILLISECONDS : OUTCOME_MILLISECONDS);
}

/** Send a form, and show the question or the outcome that comes back. @param {HTMLFormElement} form */
async function send(form) {
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, `${value}`]));
  if (find(".order", form)) {
    if (!chosen.length) return tell("Choose at least one name.", true);
    for (const box of chosen) body.append("argument", box.value);
  }
  const response = await fetch("admin", { method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  if (response.status === 401) return location.reload();
  const page = parse(await response.text());
  const question = find("#dialog", page);
  if (!dialog().contains(form)) lastForm = form;
  if ((response.ok && !question) || form.matches(".seed")) lastForm?.reset();
  if (response.ok) dialog().close();
  if (!question) return tell(find("#outcome", page).textContent ?? "", !response.ok);
  chosen = [];
  dialog().replaceChildren(question);
  dialog().showModal();
}

// The address may end in the secret.
history.replaceState(null, "", location.pathname);
new Connection(receive, () => {});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  send(form)
    .catch(() => tell("The server did not answer. See whether it was done before you try again.", true))
    .finally(() => form.removeAttribute("aria-busy"));
});
document.addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLInputElement && target.closest(".seed")) target.select();
});
document.addEventListener("change", ({ target }) => {
  const box = /** @type {HTMLInputElement} */ (target);
  if (box.closest(".seed")) box.form?.requestSubmit();
  if (!box.closest(".order")) return;
  chosen = [...chosen, box].filter((one) => one.checked);
  for (const [place, one] of chosen.entries()) one.parentElement?.setAttribute("data-place", `${place + 1}`);
});
dialog().addEventListener("click", (event) => {
  if (!(event.target instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  dialog().close();
});
