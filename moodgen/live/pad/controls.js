// The styles, stingers and layers that this server offers.

import { byId, element } from "./dom.js";

const LOUDEST_GAIN = 2;
const FADE_S = 0.1;

export class Controls {
  style;
  #music;
  #faders;

  /** `onStyle` is given each style that the user chooses. */
  constructor(music, { styles, layers }, started, onStyle) {
    this.#music = music;
    for (const entry of Object.entries(styles)) this.#addStyle(entry, started.style, onStyle);
    this.#faders = layers.map((name) => this.#addFader(name));
    this.showStingers(started.stingers);
    this.#lightStingers();
    music.on("style", ({ stingers }) => this.showStingers(stingers));
  }

  showStingers(names) {
    const button = (name) =>
      element("button", { name, onclick: () => this.#music.send("stinger", { name }) }, name);
    byId("stingers").replaceChildren(...names.map(button));
  }

  /** A new piece starts with every layer at 1. */
  restoreLayers() {
    for (const { name, valueAsNumber: gain } of this.#faders) {
      if (gain !== 1) this.#music.send("layer", { name, gain });
    }
  }

  #addStyle([style, description], first, onStyle) {
    const input = element("input", { type: "radio", name: "style", checked: style === first });
    const choose = () => {
      this.style = style;
      byId("description").textContent = description;
    };
    input.onchange = () => {
      choose();
      onStyle(style);
    };
    if (input.checked) choose();
    byId("styles").append(element("label", { title: description }, input, style));
  }

  #addFader(name) {
    const input = element("input", { type: "range", name, max: LOUDEST_GAIN, step: 0.05, value: 1 });
    const show = () => {
      input.style.setProperty("--share", input.value / LOUDEST_GAIN);
      input.setAttribute("aria-valuetext", `${Math.round(100 * input.value)}%`);
    };
    input.oninput = () => {
      show();
      this.#music.send("layer", { name, gain: input.valueAsNumber, over_s: FADE_S });
    };
    show();
    input.style.setProperty("--colour", `var(--${name})`);
    byId("layers").append(element("label", {}, element("span", {}, name), input));
    return input;
  }

  #lightStingers() {
    let timer;
    const light = (name) => {
      for (const button of byId("stingers").children) {
        button.classList.toggle("sounding", button.name === name);
      }
    };
    this.#music.on("stinger", ({ name, seconds }) => {
      light(name);
      clearTimeout(timer);
      timer = setTimeout(light, 1000 * seconds);
    });
  }
}
