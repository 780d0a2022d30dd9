// Building elements. Text enters the page only as text nodes, never as markup.
"use strict";

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {...(Node | string)} children @returns {HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} className @param {string} label @param {() => void} act @returns {HTMLElement} */
function button(className, label, act) {
  const made = element("button", className, label);
  made.addEventListener("click", act);
  return made;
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
  const power = Math.min(3, Math.floor((String(bytes).length - 1) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** The words in a search box, in lower case. Quotes keep words together.
 * @param {HTMLInputElement} input @returns {string[]} */
function searchWords(input) {
  const words = input.value.toLowerCase().match(/(?:[^\s"]|"[^"]*"?)+/g) ?? [];
  return words.map((word) => word.replaceAll('"', "")).filter(Boolean);
}

/** The text, with the first of the words that it holds marked.
 * @param {string} text @param {string[]} words @returns {(Node | string)[]} */
function marked(text, words) {
  const lower = text.toLowerCase();
  const word = words.find((each) => lower.includes(each));
  if (!word || lower.length !== text.length) {
    return [text];
  }
  const start = lower.indexOf(word);
  const end = start + word.length;
  return [text.slice(0, start), element("mark", "", text.slice(start, end)), text.slice(end)];
}

/** A list of any length that has elements only for the rows in view. Its items are numbers. */
class VirtualList {
  /**
   * @param {HTMLElement} frame
   * @param {number} rowHeight
   * @param {object} rows
   * @param {(item: number) => HTMLElement} rows.draw
   * @param {(item: number) => void} [rows.select] hears that an item became the current one
   * @param {(item: number, event: Event) => void} rows.open hears of a click, or of Enter
   */
  constructor(frame, rowHeight, rows) {
    this.frame = frame;
    this.rowHeight = rowHeight;
    this.rows = rows;
    /** @type {number[]} */
    this.items = [];
    this.current = -1;
    this.sheet = frame.appendChild(element("div", ""));
    frame.addEventListener("scroll", () => this.draw());
    frame.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.draw()).observe(frame);
  }

  /** @param {number[]} items @param {boolean} [keepPlace] @returns {void} */
  show(items, keepPlace = false) {
    this.items = items;
    this.sheet.style.height = `${items.length * this.rowHeight}px`;
    if (!keepPlace) {
      this.frame.scrollTop = 0;
    }
    this.draw();
  }

  /** @param {number} item @returns {void} */
  select(item) {
    const top = this.items.indexOf(item) * this.rowHeight;
    const lowest = top + this.rowHeight - this.frame.clientHeight;
    this.frame.scrollTop = Math.min(top, Math.max(this.frame.scrollTop, lowest));
    this.current = item;
    this.rows.select?.(item);
    this.draw();
  }

  /** @param {KeyboardEvent} event @returns {void} */
  press(event) {
    const page = Math.floor(this.frame.clientHeight / this.rowHeight);
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    const place = this.items.indexOf(this.current);
    if (event.key in steps && this.items.length > 0) {
      event.preventDefault();
      this.select(this.items[Math.max(0, Math.min(this.items.length - 1, place + steps[event.key]))]);
    } else if (event.key === "Enter" && place >= 0) {
      this.rows.open(this.current, event);
    }
  }

  /** @returns {void} */
  draw() {
    const spare = 8;
    const first = Math.max(0, Math.floor(this.frame.scrollTop / this.rowHeight) - spare);
    const count = Math.ceil(this.frame.clientHeight / this.rowHeight) + 2 * spare;
    const rows = this.items.slice(first, first + count).map((item, offset) => {
      const row = this.rows.draw(item);
      row.id = `${this.frame.id}-${item}`;
      row.classList.add("row");
      row.style.top = `${(first + offset) * this.rowHeight}px`;
      row.style.height = `${this.rowHeight}px`;
      row.setAttribute("role", this.frame.getAttribute("role") === "tree" ? "treeitem" : "option");
      row.setAttribute("aria-selected", String(item === this.current));
      row.addEventListener("click", (event) => {
        this.select(item);
        this.rows.open(item, event);
      });
      return row;
    });
    this.sheet.replaceChildren(...rows);
    this.frame.setAttribute("aria-activedescendant", `${this.frame.id}-${this.current}`);
  }
}
