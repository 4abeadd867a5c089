// The page's state. A saved page holds the data of all its views; in an editor, the page asks for each.
/* global acquireVsCodeApi, element, moveWithArrowKeys */
/* global tokensView, statisticsView, compareView, languagesView, stepsView, vocabularyView, contextView */

const SMALL_VOCABULARY = 200;
const OWN_TEXT = "";

const byId = (id) => document.getElementById(id);
const { examples, answers } = JSON.parse(byId("data").textContent);
const editor = answers ? null : acquireVsCodeApi();
const HOW_TO_SWITCH = editor
  ? " To see pieces and steps, switch the tokenizer with the button above."
  : " To see pieces and steps, write this page again with another tokenizer: tokenloupe explore -t bpe.";

const views = {
  tokens: { title: "Tokens", draw: tokensView },
  statistics: { title: "Statistics", draw: statisticsView },
  compare: { title: "Compare", draw: compareView },
  languages: { title: "Languages", draw: languagesView, heading: "Sample sentence" },
  steps: { title: "Steps", draw: stepsView },
  vocabulary: { title: "Vocabulary", draw: vocabularyView },
};
if (editor) views.context = { title: "Context", draw: contextView };

// With no `start`, the editor picks the part of the text that is in sight.
const state = { view: "tokens", example: OWN_TEXT, start: null, request: 0, drawn: "", ...editor?.getState() };

/** What the views may do, and what they keep from one drawing to the next. */
const page = {
  merges: SMALL_VOCABULARY,
  /** The byte in the excerpt at which the word that was chosen in Steps starts. */
  chosenByte: null,
  expandedAgents: new Set(),
  showFrom: (start) => load({ start }),
  open: (uri) => editor.postMessage({ type: "open", uri }),
  copy: (text) => (editor ? editor.postMessage({ type: "copy", text }) : navigator.clipboard.writeText(text)),
  select({ start, end }) {
    if (state.example === OWN_TEXT) editor?.postMessage({ type: "select", start, end });
  },
};

/** Returns whether the view is about the text that the menu chooses. */
function showsChosenText() {
  return state.view !== "languages" && state.view !== "context";
}

function chosenExample() {
  return showsChosenText() ? examples[state.example] : undefined;
}

function load(change) {
  Object.assign(state, { start: null }, change);
  const { view, example, start } = state;
  editor?.setState({ view, example });
  for (const tab of tabs) tab.setAttribute("aria-selected", tab.id === view);
  byId("example").value = example;
  byId("example").hidden = !showsChosenText();
  byId("view").setAttribute("aria-labelledby", view);
  byId("view").setAttribute("aria-busy", true);
  if (!editor) return draw(answers[`${example} ${view} ${start ?? 0}`]);
  state.request += 1;
  // Languages has its own sentences, so it needs no open document.
  const text = view === "languages" ? "" : chosenExample()?.text;
  editor.postMessage({ type: "load", request: state.request, view, start, text });
}

function draw(data) {
  const main = byId("view");
  main.setAttribute("aria-busy", false);
  // Drawing the same answer again would lose the focus and the scroll position.
  const drawn = JSON.stringify([state.view, state.example, data]);
  if (drawn === state.drawn) return;
  state.drawn = drawn;
  const part = JSON.stringify([state.view, state.example, state.start]);
  if (part !== state.drawnPart) window.scrollTo(0, 0);
  state.drawnPart = part;

  byId("title").textContent = views[state.view].heading ?? chosenExample()?.title ?? data.title;
  byId("tokenizer").textContent = data.tokenizer ?? "Tokenizer";
  byId("tokenizer").hidden = state.view === "context"; // each agent has its own
  byId("inspector").replaceChildren();
  const hadFocus = document.hasFocus() && main.contains(document.activeElement);
  main.replaceChildren(element("div", {}, content(data)));
  if (hadFocus) main.querySelector("button:enabled, [tabindex='0']")?.focus({ preventScroll: true });
}

function content(data) {
  if (data.error) return element("p.error", {}, data.error);
  if (data.empty) return element("p.faint", {}, data.empty, data.hasNoPieces && HOW_TO_SWITCH);
  return views[state.view].draw(data, page);
}

const tabs = Object.entries(views).map(([view, { title }]) =>
  element("button", { id: view, role: "tab", click: () => load({ view }) }, title),
);
moveWithArrowKeys(byId("tabs"), tabs).append(...tabs);

byId("example").append(...examples.map(({ title }, index) => element("option", { value: index }, title)));
byId("example").addEventListener("change", ({ target: { value } }) => {
  page.merges = SMALL_VOCABULARY;
  page.chosenByte = null;
  load({ example: value, view: examples[value]?.view ?? state.view });
});
// Other sticky elements need the header's height, to stand below it.
new ResizeObserver(([{ target }]) => document.body.style.setProperty("--header", `${target.offsetHeight}px`)).observe(
  document.querySelector("header"),
);
byId("tokenizer").disabled = !editor;
byId("tokenizer").addEventListener("click", () => editor.postMessage({ type: "pickTokenizer" }));

if (editor) {
  window.addEventListener("message", ({ data: message }) => {
    if (message.type === "answer" && message.request === state.request) draw(message.data);
    if (message.type === "show" || (message.type === "changed" && !message.keepsPlace)) page.chosenByte = null;
    if (message.type === "changed") load({ start: message.keepsPlace ? state.start : null });
    if (message.type === "show") load({ view: message.view, example: OWN_TEXT });
  });
  editor.postMessage({ type: "ready" });
} else {
  load({});
}
