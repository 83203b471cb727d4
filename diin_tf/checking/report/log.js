const PAGE_SIZE = 20;
const STORAGE_PREFIX = "diin-marks-";
const [filters, list, shown, more, labels] = ["filters", "answers", "shown", "more", "labels"].map(byId);
const sourceTexts = document.querySelectorAll("script.source");
const answers = [...document.querySelectorAll("script.answer")].map(({ text }) => JSON.parse(text));
const count = (number) => number.toLocaleString("en");

const cited = (name) => (typeof name === "number" ? String(name + 1) : name);
const sourcesOf = (answer) =>
  answer.sources.map(([name, number]) => [name, JSON.parse(sourceTexts[number].text)]);

// A person's marks. An answer has `marks`, from "start,end" to "right" or "wrong", and `open`, the
// number of its claims without one. The offsets are Python's, in code points: never slice by them.

let hasMarksToLose = false;

function recall() {
  try {
    for (const answer of answers) {
      Object.assign(answer, JSON.parse(localStorage.getItem(STORAGE_PREFIX + answer.key)));
    }
  } catch {
    // The browser keeps nothing for this page, as `remember` will find.
  }
}

function remember({ key, marks, open }) {
  try {
    localStorage.setItem(STORAGE_PREFIX + key, JSON.stringify({ marks, open }));
  } catch {
    hasMarksToLose = true;
  }
}

function progress({ marks = {}, open }) {
  if (!Object.keys(marks).length) return "none";
  return open ? "begun" : "whole";
}

const wrongSpans = ({ marks = {} }) => Object.keys(marks).filter((span) => marks[span] === "wrong");
const hasLabel = (answer) => progress(answer) === "whole" || wrongSpans(answer).length > 0;

function labelledLine(answer) {
  const spans = wrongSpans(answer).map((span) => span.split(",").map(Number));
  const named = sourcesOf(answer);
  const isNumbered = named.every(([name]) => typeof name === "number");
  const listed = [];
  if (isNumbered) for (const [number, text] of named) listed[number] = text;
  const byName = Object.fromEntries(named.map(([name, text]) => [cited(name), text]));
  return JSON.stringify({
    id: answer.id,
    question: answer.question ?? undefined,
    // An empty source keeps its place, since citations count it.
    sources: isNumbered ? Array.from(listed, (text) => text ?? "") : byName,
    answer: answer.answer,
    label: spans.length ? "not_entailment" : "entailment",
    // Spans say that all else is supported, which nobody has said while a claim is open.
    spans: answer.open ? undefined : spans.sort(([a], [b]) => a - b),
  }) + "\n";
}

function save() {
  const file = new Blob(answers.filter(hasLabel).map(labelledLine), { type: "application/jsonl" });
  element("a", { href: URL.createObjectURL(file), download: "labelled.jsonl" }).click();
  hasMarksToLose = false;
}

function showLabels() {
  const labelled = answers.filter(hasLabel);
  const wrong = labelled.filter((answer) => wrongSpans(answer).length).length;
  const begun = answers.filter((answer) => progress(answer) === "begun").length;
  labels.firstChild.textContent = labelled.length || begun
    ? `Answers to save: ${count(labelled.length - wrong)} right, ${count(wrong)} wrong.`
      + (begun ? ` Partly labelled: ${count(begun)}.` : "")
    : "Mark each claim right or wrong. To choose a threshold, label in random order.";
  labels.lastChild.disabled = !labelled.length;
}

function addLabelling(answer, section, closing) {
  const lines = [...section.querySelectorAll(".line")];
  const claims = lines.filter((line) => line.matches(".claim"));
  const needed = claims.length ? claims : lines;
  const state = element("span", {});
  const rest = element("button", {
    onclick() {
      for (const line of needed) answer.marks[line.dataset.span] ??= "right";
      changed();
    },
  });

  function show() {
    answer.open = needed.filter((line) => !answer.marks[line.dataset.span]).length;
    for (const button of section.querySelectorAll(".marks button")) {
      button.ariaPressed = answer.marks[button.closest(".line").dataset.span] === button.value;
    }
    const label = `Your label: ${wrongSpans(answer).length ? "wrong" : "right"}`;
    const open = `${count(answer.open)} left to mark`;
    const begun = hasLabel(answer) ? `${label}; ${open}` : open;
    state.textContent = { none: "", begun, whole: label }[progress(answer)];
    rest.textContent = progress(answer) === "none" ? "All are right" : "The rest are right";
    rest.disabled = !answer.open;
  }

  function changed() {
    show();
    remember(answer);
    showLabels();
  }

  answer.marks ??= {};
  for (const line of lines) {
    const { span } = line.dataset;
    const button = (value, text, title) => element("button", {
      value,
      title,
      onclick() {
        if (answer.marks[span] === value) delete answer.marks[span];
        else answer.marks[span] = value;
        changed();
      },
    }, text);
    line.append(element("div", { className: "marks", role: "group", ariaLabel: "Your label" },
      ...(line === needed[0] ? [element("small", {}, "This claim is:")] : []),
      ...(needed.includes(line) ? [button("right", "Right", "The sources support this")] : []),
      button("wrong", "Wrong", "The sources do not support this")));
  }
  closing.append(state, rest);
  show();
}

// The list. Only the answers that are shown become elements.

function wholeSources(answer) {
  return element("div", { className: "sources", tabIndex: 0 },
    ...sourcesOf(answer).map(([name, text]) => quotation(cited(name).replace(/^\d+$/, "Source $&"), text)));
}

async function drawn(answer) {
  const packed = new Blob([Uint8Array.from(atob(answer.drawing), (byte) => byte.charCodeAt(0))]);
  const unpacked = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  const section = drawnSection(await new Response(unpacked).text());
  if (answer.outcome === "not checked") return section;
  const toggle = element("button", {
    className: "link",
    ariaExpanded: false,
    onclick() {
      const open = section.querySelector(".sources");
      if (open) open.remove();
      else section.append(wholeSources(answer));
      toggle.ariaExpanded = !open;
    },
  }, "The whole sources");
  addLabelling(answer, section, section.appendChild(element("div", { className: "closing" }, toggle)));
  return section;
}

const ORDERS = {
  worst: (a, b) => a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1],
  random: (a, b) => (a.key > b.key) - (a.key < b.key), // a hash, so the same on each visit
  log: () => 0,
};

function chosen() {
  const { show, words, group, labelled, order } = Object.fromEntries(new FormData(filters));
  const sought = words.trim().toLowerCase();
  const groupName = group && JSON.parse(group);
  return answers.filter((answer) =>
    ({ all: true, failing: answer.fails, miscited: answer.miscited }[show] ?? answer.outcome === show)
    && (!group || answer.group === groupName)
    && (labelled === "any" || progress(answer) === labelled)
    && (!sought || [answer.id, answer.question, answer.answer].join("\n").toLowerCase().includes(sought)),
  ).sort(ORDERS[order]);
}

let selection = [];
let latestDrawing = null;

async function showFrom(first) {
  const drawing = (latestDrawing = Promise.all(selection.slice(first, first + PAGE_SIZE).map(drawn)));
  list.ariaBusy = more.disabled = true;
  const sections = await drawing;
  if (drawing !== latestDrawing) return;
  if (first) list.append(...sections);
  else list.replaceChildren(...sections);
  list.ariaBusy = more.disabled = false;
  more.hidden = list.children.length === selection.length;
  shown.textContent = selection.length
    ? `Showing ${count(list.children.length)} of ${count(selection.length)}`
    : "No answer fits these filters.";
}

function select() {
  selection = chosen();
  showFrom(0);
}

filters.addEventListener("input", select);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => showFrom(list.children.length));
labels.lastChild.addEventListener("click", save);
addEventListener("beforeunload", (event) => hasMarksToLose && event.preventDefault());
recall();
filters.hidden = labels.hidden = false;
showLabels();
select();
