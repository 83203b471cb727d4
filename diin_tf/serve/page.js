const [statusLine, errorLine, result, sourceList, documentList, keyField] =
  ["status", "error", "result", "sources", "documents", "key"].map(byId);
const COLOURS = { entailment: "supported", contradiction: "contradicted", neutral: "unsupported" };
const EXAMPLES = {
  check: {
    question: "What should I know about the ferry to Skarvey?",
    text: "Happy to help! The crossing to Skarvey takes 50 minutes. Children under five travel free."
      + "\n\n- Dogs are allowed in the restaurant.\n- The lounge has free Wi-Fi.",
    sources: [
      "The ferry leaves for Skarvey at 9:15 every morning. The crossing to Skarvey takes 50 minutes."
        + " Bicycles must be booked a day ahead.",
      "An adult's ticket costs £12. Children under five travel free of charge."
        + " Dogs are not allowed in the restaurant.",
    ],
  },
  pair: { premise: "A brown dog is running across a field.", hypothesis: "An animal is outdoors." },
};
const REFUSALS = {
  403: "The server answers only at the address localhost. Open this page there.",
  408: "Sending took too long. Try again, or send less.",
  503: "The server is busy. Try again in a moment.",
};
let running = null; // the request in flight; aborting it also drops its work on the server
let documents = [];

// The server

async function call(path, options = {}) {
  const key = keyField.value.trim();
  const headers = { "Content-Type": "application/json" };
  if (key && /^[ -~]+$/.test(key)) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    byId("asking").hidden = false;
    keyField.select();
    keyField.focus();
    throw new Error(key ? "The server does not accept this API key." : "Enter the API key.");
  }
  const { detail = "something went wrong on the server" } = await response.json().catch(() => ({}));
  const cause = detail.replace(/^(?:[\w.]+\.)?(\w+): String should/, "the $1 should");
  const opening = response.status === 413 ? "That is too much" : "That did not work";
  throw new Error(REFUSALS[response.status] ?? `${opening}: ${cause}.`);
}

async function showModel() {
  const health = await call("health").then((response) => response.json(), () => ({}));
  byId("model").textContent = health.model ?? "";
}

function need(isMet, field, message) {
  if (isMet) return;
  field?.focus();
  throw new Error(message);
}

const uploaded = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve([file.name, reader.result.split("base64,")[1] ?? ""]);
  reader.onerror = () => reject(new Error(`${file.name} has changed or moved. Add it again.`));
  reader.readAsDataURL(file);
});

async function check(form, post) {
  const { question, text, sources, threshold } = contents(form);
  const least = threshold.trim() ? Number(threshold.replace(",", ".")) : undefined;
  const bytes = documents.reduce((sum, file) => sum + file.size, 0);
  const { mostBytes } = form.dataset;
  need(text.trim(), form.elements.text, "Enter a text to check.");
  need(sources.join("").trim() || documents.length, sourceList.querySelector("textarea"),
    "Enter a source or add a document, to check the text against.");
  need(least === undefined || (least >= 0 && least <= 1), form.elements.threshold,
    "The threshold is a number from 0 to 1, such as 0.5.");
  need(bytes <= mostBytes, null, `The documents must stay within ${mostBytes / 1e6} MB together.`);
  const response = await post("v1/check", {
    text,
    question: question.trim() || undefined,
    threshold: least,
    sources: sources.slice(0, sources.findLastIndex((source) => source.trim()) + 1),
    documents: Object.fromEntries(await Promise.all(documents.map(uploaded))),
    format: "html",
  });
  const html = await response.text();
  return drawnSection(html.slice(html.indexOf("<section"))); // this page has the style
}

async function pair(form, post) {
  for (const field of form.querySelectorAll("textarea")) {
    need(field.value.trim(), field, `Enter a ${field.name}.`);
  }
  const { results } = await (await post("v1/predict", { pairs: [contents(form)] })).json();
  const [{ label, probabilities, evidence, cropped, mostly_unknown }] = results;
  const rows = Object.entries(probabilities).map(([name, value]) =>
    element("tr", { className: COLOURS[name] ?? "" },
      element("th", { scope: "row" }, name),
      element("td", {}, value.toFixed(2)),
      element("td", {}, element("div", { className: "bar", style: `width: ${100 * value}%` }))));
  const parts = [
    element("h2", { className: COLOURS[label] ?? "" }, label),
    element("table", { className: "probabilities" }, ...rows),
    cropped && element("p", {}, "The pair is too long for the model, which read only part of it."),
    mostly_unknown && element("p", {}, "The model does not know most of these words."),
    evidence && quotation("What the model read", evidence),
  ];
  return element("section", { className: "diin-check" }, ...parts.filter(Boolean));
}

// The result

function setRunning(request) {
  running?.abort();
  running = request;
  result.ariaBusy = Boolean(request);
  for (const button of document.querySelectorAll("[value=cancel]")) button.hidden = !request;
  statusLine.textContent = errorLine.textContent = "";
}

function forget() {
  setRunning(null);
  result.replaceChildren();
}

function outdate() {
  setRunning(null);
  result.classList.add("stale");
  if (result.firstChild) statusLine.textContent = "The result below is from before your changes.";
}

async function submit(form) {
  setRunning(new AbortController());
  const { signal } = running;
  const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body), signal });
  const started = performance.now();
  statusLine.replaceChildren(element("progress", { ariaHidden: "true" }), "Working…");
  try {
    const drawn = await { check, pair }[form.id](form, post);
    if (signal.aborted) return;
    setRunning(null);
    result.replaceChildren(drawn);
    result.classList.remove("stale");
    const seconds = ((performance.now() - started) / 1000).toFixed(2);
    statusLine.textContent = `Answered in ${seconds} s: ${drawn.querySelector("h2").innerText}`;
    drawn.querySelector("h2").scrollIntoView({ block: "center" });
    showModel(); // the server may have restarted with another
  } catch (error) {
    if (signal.aborted) return;
    forget();
    errorLine.textContent = error.message;
    errorLine.scrollIntoView({ block: "nearest" });
  }
}

// The forms. What was typed stays in this tab's storage, so that Back and Reload bring it back.

const earlier = { check: [], pair: [] }; // for Undo

function contents(form) {
  const fields = new FormData(form);
  const { source, ...single } = Object.fromEntries(fields);
  return form.id === "check" ? { ...single, sources: fields.getAll("source") } : single;
}

function fill(form, { sources = [""], files = [], ...single }) {
  for (const field of form.querySelectorAll("[name]")) field.value = single[field.name] ?? "";
  if (form.id !== "check") return;
  documents = files;
  const remove = (what, kept) => element("button", {
    type: "button",
    className: "link",
    ariaLabel: `Remove ${what}`,
    onclick() {
      replace(form, { ...state(form), ...kept(state(form)) });
      form.querySelector("[value=add]").focus();
    },
  }, "Remove");
  sourceList.replaceChildren(...sources.map((value, index) => element("div", { className: "source" },
    element("label", {}, `Source ${index + 1}`,
      element("textarea", { name: "source", rows: 4, dir: "auto", value })),
    remove(`source ${index + 1}`, (now) => ({ sources: now.sources.toSpliced(index, 1) })))));
  documentList.replaceChildren(...files.map(({ name }, index) => element("li", {},
    element("bdi", {}, name), remove(name, (now) => ({ files: now.files.toSpliced(index, 1) })))));
}

const state = (form) => ({ ...contents(form), files: documents });

function changed(form) {
  outdate();
  form.querySelector("[value=undo]").hidden = !earlier[form.id].length;
  sessionStorage.setItem(form.id, JSON.stringify(contents(form)));
}

function update(form, next) {
  fill(form, next);
  changed(form);
}

function replace(form, next) {
  earlier[form.id].push(state(form));
  update(form, next);
}

const ACTIONS = {
  cancel(form) {
    outdate();
    statusLine.textContent = "Cancelled.";
    form.querySelector(".primary").focus();
  },
  clear(form) {
    forget();
    replace(form, {});
    (form.elements.text ?? form.elements.premise).focus();
  },
  example(form) {
    forget();
    replace(form, EXAMPLES[form.id]);
  },
  undo(form) {
    earlier[form.id].unshift(state(form)); // it goes round, so that it loses nothing itself
    update(form, earlier[form.id].pop());
  },
  add(form) {
    update(form, { ...state(form), sources: [...contents(form).sources, ""] });
    sourceList.lastChild.querySelector("textarea").focus();
  },
  upload: () => byId("upload").click(),
};

for (const form of document.forms) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(form);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("input", () => changed(form));
  for (const button of form.querySelectorAll("button[value]")) {
    button.addEventListener("click", () => ACTIONS[button.value](form));
  }
  fill(form, EXAMPLES[form.id]);
}

byId("upload")?.addEventListener("change", ({ target }) => {
  const byName = new Map([...documents, ...target.files].map((file) => [file.name, file]));
  target.value = "";
  replace(target.form, { ...state(target.form), files: [...byName.values()] });
});
document.querySelector("fieldset")?.addEventListener("change", ({ target }) => {
  for (const form of document.forms) form.hidden = form.id !== target.value;
  forget();
});
keyField.addEventListener("change", showModel);
keyField.addEventListener("input", () => (errorLine.textContent = ""));
keyField.addEventListener("keydown", ({ key }) => {
  if (key === "Enter") document.querySelector("form:not([hidden])").requestSubmit();
});
showModel();
for (const form of document.forms) {
  const typed = sessionStorage.getItem(form.id);
  if (typed) fill(form, JSON.parse(typed));
}
