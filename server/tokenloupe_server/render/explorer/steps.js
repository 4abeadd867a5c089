// The Steps view: the words after pre-tokenization, and one word's way through the algorithm.
/* global element, button, faint, byteNote, chip, pieceChips, moveWithArrowKeys */
/* exported stepsView */

function stepsView(data) {
  if (!data.words.length) return [element("p.faint", {}, "There are no words here to step through.")];
  const chosenSteps = element("div");
  const choose = (chosen) => {
    words.forEach((word, index) => word.setAttribute("aria-pressed", index === chosen));
    chosenSteps.replaceChildren(...wordSteps(data.words[chosen]));
  };
  const words = data.words.map((word, index) => chip(word.text, index, { role: "button", click: () => choose(index) }));
  const wordList = element(
    "div.chips.word-list",
    { dir: "auto" },
    words.map((word) => [word, element("wbr")]),
  );
  choose(data.chosen);
  // The list has no size until it is on the page.
  requestAnimationFrame(() => (wordList.scrollTop = words[data.chosen].offsetTop - wordList.clientHeight / 2));
  const section = (title, text) => [element("h2", {}, title), element("div.source", { dir: "auto" }, text)];
  const isNormalized = data.normalized !== null;
  return [
    element("p", {}, data.method),
    element("h2", {}, "After pre-tokenization: choose a word"),
    moveWithArrowKeys(wordList, words, data.chosen),
    chosenSteps,
    section(isNormalized ? "Text" : "Text, unchanged by normalization", data.text),
    isNormalized && section("After normalization", data.normalized),
  ];
}

function wordSteps(word) {
  const last = word.steps.length - 1;
  const stage = element("div", { "aria-live": "polite" });
  const slider = element("input", { type: "range", id: "step", min: 0, max: last, "aria-label": "Step" });
  const showStep = (wanted) => {
    const number = Math.max(0, Math.min(last, wanted));
    const step = word.steps[number];
    slider.value = number;
    rows.forEach((row, index) => row.setAttribute("aria-current", index === number));
    stage.replaceChildren(
      stepChips(step),
      element("div", {}, number > 0 && `Step ${number} of ${last}: `, element("bdi", {}, step.explanation)),
      step.candidates ? candidateTable(step.candidates) : "",
      // The empty line keeps the card's height the same at every step.
      element("div.faint", {}, number === last ? `Done. IDs: ${word.ids.join(", ")}` : "\u00a0"),
    );
  };
  const rows = word.steps.map((step, index) =>
    element("li", { click: () => showStep(index) }, stepChips(step), faint(step.onPath && "★ ", step.explanation)),
  );
  slider.addEventListener("input", () => showStep(slider.valueAsNumber));
  showStep(last);

  const back = button("Back", () => showStep(slider.valueAsNumber - 1));
  const next = button("Next", () => showStep(slider.valueAsNumber + 1));
  const hasPath = word.steps.some((step) => step.onPath);
  return [
    element("div.card.stage", {}, element("div.row", {}, back, slider, next), stage),
    byteNote(word.steps[0].pieces),
    element("ol.steps", {}, rows),
    hasPath ? element("p.faint", {}, "★ is on the Viterbi path.") : "",
  ];
}

function stepChips(step) {
  const rest = step.rest && element("span.rest", {}, step.rest);
  return element("div.chips", { dir: "auto" }, pieceChips(step.pieces, step.changed), rest);
}

/** The candidates come best first. */
function candidateTable(candidates) {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const rows = candidates.map((cells, index) => row("td", [...cells, index === 0 ? "✓ best" : ""]));
  const heading = row("th", ["Candidate", "Log-probability", "Path total", ""]);
  return element("table", {}, element("thead", {}, heading), element("tbody", {}, rows));
}
