// The page's state, and its two hosts: a file that holds its answers, or an editor that is asked for them.
/* global acquireVsCodeApi, element, roving */
/* global tokensView, statisticsView, compareView, languagesView, stepsView, vocabularyView */

const VIEWS = {
  tokens: tokensView,
  statistics: statisticsView,
  compare: compareView,
  languages: languagesView,
  steps: stepsView,
  vocabulary: vocabularyView,
};
const SMALL_VOCABULARY = 200;

const byId = (id) => document.getElementById(id);
const { examples, answers } = JSON.parse(byId("data").textContent);
const editor = answers ? null : acquireVsCodeApi();
// With no `start`, the editor picks the part of the text that is in sight.
const state = { view: "tokens", example: "", start: null, request: 0, earlier: [], drawn: "" };

const page = {
  merges: SMALL_VOCABULARY,
  select(token) {
    if (state.example === "") editor?.postMessage({ type: "select", start: token.start, end: token.end });
  },
  copy: (text) => (editor ? editor.postMessage({ type: "copy", text }) : navigator.clipboard.writeText(text)),
  later(from, to) {
    state.earlier.push(from);
    load({ start: to });
  },
  earlier: () => load({ start: state.earlier.pop() ?? 0 }),
};

function load(change) {
  Object.assign(state, { start: null }, change);
  if (state.start === null) state.earlier = [];
  tabs.forEach((tab) => tab.setAttribute("aria-selected", tab.id === state.view));
  byId("example").value = state.example;
  byId("view").setAttribute("aria-labelledby", state.view);
  byId("view").setAttribute("aria-busy", true);
  const { view, example, start } = state;
  if (editor) editor.postMessage({ type: "load", request: ++state.request, view, start, text: examples[example]?.text });
  else draw(answers[`${example} ${view} ${start ?? 0}`]);
}

function draw(data) {
  byId("view").setAttribute("aria-busy", false);
  // The same answer again must not cost the reader their place.
  const drawn = JSON.stringify([state.view, state.example, data]);
  if (drawn === state.drawn) return;
  state.drawn = drawn;
  byId("title").textContent = examples[state.example]?.title ?? data.title;
  byId("tokenizer").textContent = data.tokenizer ?? "Tokenizer";
  byId("inspector").replaceChildren();
  const hadFocus = byId("view").contains(document.activeElement);
  const content = data.error ? [element("p.error", {}, data.error)] : VIEWS[state.view](data, page);
  byId("view").replaceChildren(element("div", {}, ...content));
  if (hadFocus && document.hasFocus()) byId("view").querySelector("button:enabled, [tabindex='0']")?.focus();
}

const tabs = Object.keys(VIEWS).map((view) =>
  element("button", { id: view, role: "tab", click: () => load({ view }) }, view[0].toUpperCase() + view.slice(1)),
);
roving(byId("tabs"), tabs).append(...tabs);

byId("example").append(...examples.map(({ title }, at) => element("option", { value: at }, title)));
byId("example").addEventListener("change", ({ target: { value } }) => {
  page.merges = SMALL_VOCABULARY;
  load({ example: value, view: examples[value]?.view ?? state.view });
});
byId("tokenizer").disabled = !editor;
byId("tokenizer").addEventListener("click", () => editor.postMessage({ type: "pickTokenizer" }));

if (editor) {
  window.addEventListener("message", ({ data: message }) => {
    if (message.type === "answer" && message.request === state.request) draw(message.data);
    if (message.type === "changed") load({});
    if (message.type === "show") load({ view: message.view, example: "" });
  });
  editor.postMessage({ type: "ready" });
} else {
  load({});
}
