// One function for each view: from the server's data and the page's controls, to elements.
/* global element, button, number, chip, tokenChips */
/* exported tokensView, statisticsView, compareView, languagesView, vocabularyView */

function tokensView(data, page) {
  const shown = data.groups.reduce((sum, group) => sum + group.tokens.length, 0);
  const isWindow = shown < data.total;
  const about = isWindow ? `tokens; ${number(shown)} shown, from line ${number(data.line)}` : "tokens";
  return [
    element(
      "div.row",
      {},
      element("span.grow", {}, element("span.big", {}, number(data.total)), " ", element("span.faint", {}, about)),
      isWindow && button("Earlier", () => page.earlier(), data.start > 0),
      isWindow && button("Later", () => page.later(data.start, data.next), data.next !== null),
    ),
    tokenChips(data.groups, page.select),
  ];
}

function statisticsView(data, page) {
  const asText = () => [data.tokenizer, ...data.figures.map(({ label, value }) => `${label}: ${value}`)].join("\n");
  const copy = button("Copy", async () => {
    await page.copy(asText());
    copy.textContent = "Copied";
  });
  const cards = data.figures.map(({ label, value, meaning }) =>
    element("div.card", {}, element("dt", {}, label), element("dd.big", {}, value), element("dd.faint", {}, meaning)),
  );
  return [element("div.row", {}, element("span.grow.faint", {}, `With ${data.tokenizer}`), copy), element("dl.cards", {}, cards)];
}

function compareView(data) {
  const most = Math.max(1, ...data.results.map((result) => result.tokens));
  const cards = data.results.map((result) => {
    const meter = element("div.meter");
    meter.style.setProperty("--share", `${(100 * result.tokens) / most}%`);
    const sign = { best: "✓ ", lossy: "⚠ " }[result.state] ?? "";
    return element(
      `section.card.${result.state}`,
      {},
      element("h2", {}, result.family),
      element("div", {}, element("span.big", {}, result.figure), " ", element("span.faint", {}, result.tokenizer)),
      element("div.verdict", {}, sign + result.verdict),
      meter,
      tokenChips(result.groups),
      result.note && element("p.faint", {}, result.note),
    );
  });
  return [data.note && element("p.faint", {}, data.note), element("div.cards.wide", {}, cards)];
}

function languagesView(data) {
  const bands = [...data.steps.map((step) => `under ${step}×`), `${data.steps.at(-1)}× or more`];
  const legend = bands.map((band, heat) => element(`span.swatch.heat${heat}`, {}, band));
  const header = ["Language", ...data.tokenizers].map((title) => element("th", { scope: "col" }, title));
  const cell = ({ heat, lines: [relative, counts, warnings] }) =>
    element(`td.heat${heat}`, {}, element("b", {}, relative), warnings && element("span", {}, `⚠\u00a0${warnings}`), element("div", {}, counts));
  const rows = data.rows.map((row) =>
    element(
      "tr",
      {},
      element(
        "th",
        { scope: "row" },
        element("b", {}, row.title),
        element("span.faint", {}, ` · ${row.words} words`),
        element("div.faint", { lang: row.language, dir: "auto" }, row.text),
      ),
      row.cells.map(cell),
    ),
  );
  return [
    element("div.row", {}, element("span.grow", {}, "Cost relative to English"), legend),
    element("div.scrolls", {}, element("table.heat", {}, element("thead", {}, element("tr", {}, header)), element("tbody", {}, rows))),
    element(
      "p.faint",
      {},
      "The sentences are model-translated. Above 2 tokens a word is expensive, and above 4 structurally disadvantaged; ",
      "scripts without spaces get neither label, because their word counts mislead.",
    ),
  ];
}

function vocabularyView(data, page) {
  const stops = [0, 10, 20, 50, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10000, 20000, 50000, 100000]
    .filter((merges) => merges < data.merges)
    .concat(data.merges);
  const heading = element("div.row");
  const words = element("div.chips", { dir: "auto" });
  const slider = element("input", { type: "range", id: "merges", min: 0, max: stops.length - 1, "aria-label": "Merges" });
  const draw = () => {
    const merges = (page.merges = stops[slider.value]);
    const now = data.words.map((states) => states.findLast(([needed]) => needed <= merges)[1]);
    const size = (pieces) => number(pieces.flat().length);
    slider.setAttribute("aria-valuetext", `${merges} merges`);
    heading.replaceChildren(
      element("span.grow", {}, element("span.big", {}, number(merges)), element("span.faint", {}, ` of ${number(data.merges)} merges`)),
      element("span.big", { id: "grown" }, size(now)),
      element("span.faint", {}, `tokens; ${size(data.words.map((states) => states.at(-1)[1]))} with all merges`),
    );
    words.replaceChildren(
      ...now.flatMap((pieces, at) => [element("span.word", {}, pieces.map((piece) => chip(piece, at))), element("wbr")]),
    );
  };
  slider.value = stops.findLastIndex((merges) => merges <= page.merges);
  slider.addEventListener("input", draw);
  draw();
  const about = `${data.tokenizer}, cut to its first merges. Pieces of one word share a colour.`;
  return [heading, element("div.row", {}, slider), element("p.faint", {}, about), words];
}
