// Telling the user how things stand.

import { byId, element } from "./dom.js";
import { setState, state } from "./state.js";

const COMPLAINT_MS = 6000;

let timer;

/** A line over the plane, until the next. An empty one removes it. */
export function say(text) {
  clearTimeout(timer);
  byId("status").textContent = text;
}

/** Show an Error, or an `error` event, for a while. */
export function complain({ message }) {
  if (state() === "gone") return;
  say(message);
  timer = setTimeout(say, COMPLAINT_MS, "");
}

/** Say why nothing more will play. Words between backticks are shown as code. */
export function showTrouble(title, advice) {
  const parts = advice.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));
  setState("gone");
  say("");
  byId("trouble").hidden = false;
  byId("trouble").replaceChildren(element("h2", {}, title), element("p", {}, ...parts));
}
