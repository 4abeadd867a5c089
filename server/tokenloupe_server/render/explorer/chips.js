// Elements and token chips. Users' text reaches the page only as text nodes and attribute values.
/* exported element, button, number, chip, pieceChips, tokenChips, roving */

const HUES = 5;

function element(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  if (classes.length) made.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(key, value);
    else if (value !== false) made.setAttribute(key, value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

function button(label, click, enabled = true) {
  return element("button", { click, disabled: !enabled && "" }, label);
}

function number(value) {
  return value.toLocaleString("en");
}

function chip(text, hue, attributes = {}) {
  const parts = text.split(/([␣↵⇥␍]+)/).map((part, at) => (at % 2 ? element("span.mark", {}, part) : part));
  return element(`span.chip.hue${hue % HUES}`, attributes, parts);
}

function pieceChips(pieces, changed) {
  return pieces.flatMap((piece, at) => {
    const made = chip(piece, at);
    made.classList.toggle("changed", at === changed);
    return [made, element("wbr")];
  });
}

/** Makes the items one tab stop, with the arrow keys moving among them. */
function roving(container, items, current = 0) {
  items.forEach((item, at) => (item.tabIndex = at === current ? 0 : -1));
  container.addEventListener("keydown", (event) => {
    const at = items.indexOf(event.target);
    if (at < 0) return;
    const forward = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
    const moves = { ArrowRight: at + forward, ArrowLeft: at - forward, ArrowDown: at + 1, ArrowUp: at - 1 };
    const next = items[{ ...moves, Home: 0, End: items.length - 1 }[event.key]];
    if (next) {
      event.target.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    } else if (event.key === "Enter" || event.key === " ") {
      event.target.click();
    } else {
      return;
    }
    event.preventDefault();
  });
  return container;
}

function inspect(token) {
  const facts = {
    Piece: token.piece,
    ID: token.id,
    "Byte offset": token.start,
    Length: token.end - token.start,
    Entry: token.entry + (token.unknown ? " (unknown: this text is lost)" : ""),
  };
  const shown = Object.entries(facts).map(([label, value]) => element("span", {}, label, element("b", {}, value)));
  document.getElementById("inspector").replaceChildren(...shown);
}

/** Lines of chips. Tokens that split one character stand together, after that character. */
function tokenChips(groups, select = () => {}) {
  const lines = [];
  const chips = [];
  const breakLines = (count) => {
    for (let made = 0; made < count; made++) lines.push(element("div", { dir: "auto" }));
  };
  const tokenChip = (token) => {
    const made = chip(token.piece, chips.length, {
      role: "button",
      title: `ID ${token.id}, bytes ${token.start}–${token.end}, entry ${token.entry}${token.unknown ? ", unknown" : ""}`,
      mouseenter: () => inspect(token),
      focus: () => inspect(token),
      click: () => select(token),
    });
    made.classList.toggle("unknown", token.unknown);
    chips.push(made);
    return made;
  };
  breakLines(1);
  for (const group of groups) {
    breakLines(group.breaksBefore);
    const parts = group.tokens.map(tokenChip);
    const whole = parts.length > 1 ? element("span.split", {}, group.text, element("bdi", { dir: "ltr" }, parts)) : parts[0];
    lines.at(-1).append(whole, element("wbr"));
    breakLines(group.breaksAfter);
  }
  return roving(element("div.chips", { role: "group", "aria-label": "Tokens" }, lines), chips);
}
