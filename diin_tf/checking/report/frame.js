"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Only for what drawing.html made, which escapes users' text.
const drawnSection = (innerHTML) => element("template", { innerHTML }).content.firstElementChild;

const quotation = (name, text) => element("figure", {},
  element("figcaption", {}, element("cite", {}, name)), element("q", { dir: "auto" }, text));

