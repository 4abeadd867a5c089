// The Steps view: the words after pre-tokenization, and one word's way through the algorithm.
/* global element, button, chip, pieceChips, roving */
/* exported stepsView */

function stepsView(data) {
  if (!data.words.length) return [element("p.faint", {}, "There are no words here to step through.")];
  const stepper = element("div");
  const choose = (chosen) => {
    words.forEach((word, at) => word.setAttribute("aria-pressed", at === chosen));
    stepper.replaceChildren(...wordSteps(data.words[chosen]));
  };
  const words = data.words.map((word, at) => chip(word.text, at, { role: "button", click: () => choose(at) }));
  choose(0);
  return [
    element("p", {}, data.method),
    element("h2", {}, data.normalized === null ? "Text, unchanged by normalization" : "Text"),
    element("div.source", { dir: "auto" }, data.text),
    data.normalized !== null && [element("h2", {}, "After normalization"), element("div.source", { dir: "auto" }, data.normalized)],
    element("h2", {}, "After pre-tokenization: choose a word"),
    roving(element("div.chips", { dir: "auto" }, words.flatMap((word) => [word, element("wbr")])), words),
    stepper,
  ];
}

function wordSteps(word) {
  const last = word.steps.length - 1;
  const stage = element("div", { "aria-live": "polite" });
  const slider = element("input", { type: "range", id: "step", min: 0, max: last, "aria-label": "Step" });
  const go = (wanted) => {
    const at = Math.max(0, Math.min(last, wanted));
    const step = word.steps[at];
    slider.value = at;
    rows.forEach((row, other) => row.setAttribute("aria-current", other === at));
    stage.replaceChildren(
      stepChips(step),
      element("div", {}, at ? `Step ${at} of ${last}: ` : "", element("bdi", {}, step.explanation)),
      step.candidates ? candidateTable(step.candidates) : "",
      element("div.faint", {}, at === last ? `Done. IDs: ${word.ids.join(", ")}` : "\u00a0"),
    );
  };
  const rows = word.steps.map((step, at) =>
    element("li", { click: () => go(at) }, stepChips(step), element("span.faint", {}, step.onPath && "★ ", step.explanation)),
  );
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  go(last);
  const move = (by) => () => go(slider.valueAsNumber + by);
  return [
    element("div.card.stage", {}, element("div.row", {}, button("Back", move(-1)), slider, button("Next", move(1))), stage),
    element("ol.steps", {}, rows),
    word.steps.some((step) => step.onPath) ? element("p.faint", {}, "★ is on the Viterbi path.") : "",
  ];
}

function stepChips(step) {
  return element("div.chips", { dir: "auto" }, pieceChips(step.pieces, step.changed), step.rest && element("span.rest", {}, step.rest));
}

function candidateTable(candidates) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element(
    "table",
    {},
    element("thead", {}, row("th", ["Candidate", "Log-probability", "Path total", ""])),
    element("tbody", {}, candidates.map((cells, at) => row("td", [...cells, at ? "" : "✓ best"]))),
  );
}
