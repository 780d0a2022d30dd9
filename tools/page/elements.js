// Building elements. Text enters the page only as text nodes and attributes, never as markup.
"use strict";

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id @returns {HTMLInputElement} */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} tag @param {string} className @param {...(Node | string)} children @returns {HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child !== ""));
  return made;
}

/** Sets those that are not undefined.
 * @template {Element} Made @param {Made} made
 * @param {Record<string, string | number | boolean | undefined>} attributes @returns {Made} */
function withAttributes(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) {
      made.setAttribute(name, String(value));
    }
  }
  return made;
}

/** @param {string} className @param {string} label @param {() => void} act @param {string} [title]
 * @returns {HTMLElement} */
function button(className, label, act, title) {
  const made = withAttributes(element("button", className, label), { title, "aria-label": title });
  made.onclick = act;
  return made;
}

/** @param {string | Node} title @param {...(Node | string)} children @returns {HTMLElement} */
function card(title, ...children) {
  return element("div", "card", typeof title === "string" ? element("h3", "", title) : title, ...children);
}

/** @param {number} part from 0 to 1 @returns {HTMLElement} */
function bar(part) {
  const filled = element("div", "bar");
  filled.style.width = `${100 * (part || 0)}%`;
  return element("div", "track", filled);
}

/** The control that the user is in the middle of changing.
 * @type {EventTarget | null} */
let heldControl = null;

/** @param {Element} old @param {Element} fresh @returns {void} */
function updateElement(old, fresh) {
  for (const name of old.getAttributeNames().filter((each) => !fresh.hasAttribute(each))) {
    old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) {
      old.setAttribute(name, value);
    }
  }
  const { onclick, onchange, value, checked } = /** @type {HTMLInputElement} */ (fresh);
  update(old, ...fresh.childNodes);
  Object.assign(old, { onclick, onchange });
  if (old instanceof HTMLInputElement && old.type === "checkbox") {
    old.checked = checked;
  } else if (old.matches("input, select, textarea") && old !== heldControl) {
    Object.assign(old, { value });
  }
}

/** @param {Node} node @returns {string | null} */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/** Like replaceChildren, but it keeps the elements that are there if it can. So a world that changes several times
 * a second takes away neither the focus, nor a selection, nor a click that has begun. An element with a
 * `data-key` stays while others come and go around it, and is never taken for another.
 * @param {Element} parent @param {...(Node | string)} children @returns {void} */
function update(parent, ...children) {
  const nodes = children.filter((child) => child !== "").map((child) =>
    (typeof child === "string" ? new Text(child) : child));
  const keys = new Set(nodes.map(keyOf));
  [...parent.children].filter((old) => keyOf(old) !== null && !keys.has(keyOf(old))).forEach((old) => old.remove());
  nodes.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (old instanceof Text && fresh instanceof Text) {
      if (old.data !== fresh.data) {
        old.data = fresh.data;
      }
    } else if (keyOf(old) !== null && keyOf(old) !== keyOf(fresh)) {
      old.before(fresh);
    } else if (old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName &&
      keyOf(old) === keyOf(fresh)) {
      updateElement(old, fresh);
    } else {
      old.replaceWith(fresh);
    }
  });
  while (parent.childNodes.length > nodes.length) {
    parent.lastChild?.remove();
  }
}

/** @param {number} count @returns {string} */
function figure(count) {
  return count.toLocaleString("en");
}

/** @param {number} count @param {string} one @param {string} many @returns {string} */
function counted(count, one, many) {
  return `${figure(count)} ${count === 1 ? one : many}`;
}

/** @param {number} bytes @returns {string} */
function sized(bytes) {
  const power = Math.min(3, Math.floor((String(Math.round(bytes)).length - 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** Spells out control characters, those that reverse the text after them, and bytes that are not UTF-8.
 * @param {string} text @returns {string} */
function printable(text) {
  return text.replace(/\ufdd0(..)|[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (letter, byte) => {
    const code = letter.charCodeAt(0).toString(16);
    if (byte || letter === "\n") {
      return byte ? `\\x${byte}` : "\\n";
    }
    return letter < "\x80" ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

/** @param {{id: string | null, name: string | null}} entity @returns {string} */
function labelOf({ id, name }) {
  return name ? printable(name) : `#${id}`;
}

/** The text, with the first of the words that it holds marked.
 * @param {string} text @param {Word[]} words @returns {(Node | string)[]} */
function marked(text, words) {
  const lower = text.toLowerCase();
  const word = words.find((each) => lower.includes(each.text))?.text;
  if (!word || lower.length !== text.length) {
    return [text];
  }
  const start = lower.indexOf(word);
  const end = start + word.length;
  return [text.slice(0, start), element("mark", "", text.slice(start, end)), text.slice(end)];
}
