// Builds elements. Users' text reaches the page only as text nodes and attribute values.
/* exported element, button, figure, faint, meter, moveWithArrowKeys */

/**
 * Returns an element from a selector such as "div.card". An attribute that is a function becomes a listener.
 * Attributes that are false, and children that are false or missing, are left out.
 */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false) made.setAttribute(name, value);
  }
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  made.append(...present);
  return made;
}

function button(label, click, isEnabled = true) {
  const made = element("button", { click }, label);
  made.disabled = !isEnabled;
  return made;
}

function figure(value, isEstimate = false) {
  const digits = value.toLocaleString("en");
  return isEstimate ? `≈${digits}` : digits;
}

function faint(...children) {
  return element("span.faint", {}, children);
}

/** Returns a bar that is filled to the part's share of the whole. */
function meter(part, whole) {
  const bar = element("div.meter");
  bar.style.setProperty("--share", `${(100 * part) / Math.max(1, whole)}%`);
  return bar;
}

/** Makes the items one tab stop, with the arrow keys moving among them. Returns the container. */
function moveWithArrowKeys(container, items, first = 0) {
  items.forEach((item, index) => (item.tabIndex = index === first ? 0 : -1));
  container.addEventListener("keydown", (event) => {
    const index = items.indexOf(event.target);
    if (index < 0) return;
    const rightward = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
    const destinations = {
      ArrowRight: index + rightward,
      ArrowLeft: index - rightward,
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      Home: 0,
      End: items.length - 1,
    };
    const next = items[destinations[event.key]];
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
