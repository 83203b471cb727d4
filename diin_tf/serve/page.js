"use strict";

const byId = (id) => document.getElementById(id);
const [statusLine, errorLine, result, sources] = ["status", "error", "result", "sources"].map(byId);
const VERDICTS = { entailment: "supported", contradiction: "contradicted" };
let running = null; // the request in flight; aborting it also drops its work on the server

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(path, options = {}) {
  const key = byId("key")?.value.trim();
  const headers = { "Content-Type": "application/json" };
  if (key && /^[ -~]+$/.test(key)) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    byId("key")?.focus();
    throw new Error(key ? "The server does not accept this API key." : "Enter the API key.");
  }
  const { detail } = await response.json().catch(() => ({}));
  const cause = detail ?? `the server answered with status ${response.status}`;
  throw new Error(`${cause[0].toUpperCase()}${cause.slice(1)}.`);
}

async function showModel() {
  const health = await call("health").then((response) => response.json(), () => ({}));
  byId("model").textContent = health.model ?? "";
}

async function check(fields, post) {
  const named = fields.getAll("source").map((text, index) => [`Source ${index + 1}`, text]);
  const body = { text: fields.get("text"), sources: Object.fromEntries(named), format: "html" };
  // The server draws it, and escapes the text, as it does for `diin check --format html`.
  const innerHTML = await (await post("v1/check", body)).text();
  return element("template", { innerHTML }).content.querySelector("section");
}

async function pair(fields, post) {
  const { results } = await (await post("v1/predict", { pairs: [Object.fromEntries(fields)] })).json();
  const [{ label, probabilities, evidence, cropped, mostly_unknown }] = results;
  const rows = Object.entries(probabilities).map(([name, value]) =>
    element("tr", {},
      element("th", { scope: "row" }, name),
      element("td", {}, value.toFixed(2)),
      element("td", {}, element("meter", { value, ariaLabel: name }))));
  const parts = [
    element("h2", { className: VERDICTS[label] ?? "" }, label),
    element("table", {}, ...rows),
    cropped && element("p", {}, "The pair is too long for the model, which read only part of it."),
    mostly_unknown && element("p", {}, "The model does not know most of these words."),
    evidence && element("div", { className: "quote" },
      element("cite", {}, "What the model read"), element("q", { dir: "auto" }, evidence)),
  ];
  return element("section", { className: "diin-check" }, ...parts.filter(Boolean));
}

function stop() {
  running?.abort();
  running = null;
  result.ariaBusy = "false";
  statusLine.textContent = errorLine.textContent = "";
}

function forget() {
  stop();
  result.replaceChildren();
}

async function submit(form) {
  stop();
  const { signal } = (running = new AbortController());
  const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body), signal });
  const started = performance.now();
  result.ariaBusy = "true";
  result.classList.remove("stale");
  statusLine.replaceChildren(element("progress", { ariaHidden: "true" }), "Working…");
  try {
    const drawn = await { check, pair }[form.id](new FormData(form), post);
    if (signal.aborted) return;
    stop();
    result.replaceChildren(drawn);
    const seconds = ((performance.now() - started) / 1000).toFixed(2);
    statusLine.textContent = `Answered in ${seconds} s: ${drawn.querySelector("h2").innerText}`;
    drawn.querySelector("h2").scrollIntoView({ block: "center" });
  } catch (error) {
    if (signal.aborted) return;
    forget();
    errorLine.textContent = error.message;
    errorLine.scrollIntoView({ block: "nearest" });
  }
}

for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(form);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("input", () => result.classList.add("stale"));
  form.addEventListener("reset", forget);
  form.querySelector(".clear").addEventListener("click", () => {
    forget();
    for (const field of form.querySelectorAll("textarea")) field.value = "";
    form.querySelector("textarea").focus();
  });
}

if (sources) {
  const examples = [...sources.children].map((source) => source.cloneNode(true));
  const number = () => [...sources.children].forEach((source, index) => {
    source.querySelector("span").textContent = `Source ${index + 1}`;
    source.querySelector("button").ariaLabel = `Remove source ${index + 1}`;
  });
  const showTask = () => {
    const task = document.querySelector("[name=task]:checked").value;
    for (const form of document.forms) form.hidden = form.id !== task;
    forget();
  };
  byId("add").addEventListener("click", () => {
    const field = sources.appendChild(examples[0].cloneNode(true)).querySelector("textarea");
    field.value = field.defaultValue = "";
    number();
    field.focus();
  });
  sources.addEventListener("click", ({ target }) => {
    if (!target.matches(".remove")) return;
    target.parentElement.remove();
    result.classList.add("stale");
    number();
    byId("add").focus();
  });
  byId("check").addEventListener("reset", () => {
    sources.replaceChildren(...examples.map((source) => source.cloneNode(true)));
    number();
  });
  document.querySelector("fieldset").addEventListener("change", showTask);
  addEventListener("pageshow", showTask); // a browser may restore the choice
  number();
}

byId("key")?.addEventListener("change", showModel);
byId("key")?.addEventListener("keydown", ({ key }) => {
  if (key === "Enter") document.querySelector("form:not([hidden])").requestSubmit();
});
showModel();
