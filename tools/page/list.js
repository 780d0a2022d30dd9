// A list of any length that asks for, and has elements for, only the rows in view.

const TALLEST_SHEET = 8e6; // pixels; browsers draw nothing much taller, so a longer list scrolls at a scale

/** @template Row */
class VirtualList {
  /**
   * @param {HTMLElement} frame
   * @param {object} owner
   * @param {() => number} owner.rowHeight
   * @param {(window: Stretch) => Promise<Page<Row>>} owner.load
   * @param {(row: Row) => HTMLElement} owner.draw
   * @param {(row: Row, event: Event) => unknown} owner.open hears of a click, or of Enter
   * @param {(row: Row) => void} [owner.select] hears that a row became the current one
   * @param {(row: Row) => boolean} [owner.isCurrent] for rows that may move; otherwise it goes by the index
   */
  constructor(frame, owner) {
    this.frame = frame;
    this.owner = owner;
    this.total = 0;
    this.first = 0;
    /** @type {Row[]} from `first` on */
    this.rows = [];
    this.index = -1; // of the current row
    this.sheet = frame.appendChild(element("div", ""));
    frame.addEventListener("scroll", () => {
      this.draw();
      act();
    });
    frame.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => frame.clientHeight > 0 && act()).observe(frame);
  }

  /** @returns {number} how many pixels of rows each pixel of scrolling passes */
  scale() {
    const { clientHeight } = this.frame;
    return Math.max(1, (this.total * this.owner.rowHeight() - clientHeight) / (TALLEST_SHEET - clientHeight));
  }

  /** @param {number} total @returns {void} */
  resize(total) {
    this.total = total;
    this.sheet.style.height = `${Math.min(TALLEST_SHEET, total * this.owner.rowHeight())}px`;
  }

  /** @returns {void} */
  rewind() {
    this.frame.scrollTop = 0;
    this.index = -1;
  }

  /** @returns {Promise<void>} */
  async load() {
    const spare = 12;
    const height = this.owner.rowHeight();
    const first = Math.max(0, Math.floor((this.frame.scrollTop * this.scale()) / height) - spare);
    const { total, rows } =
      await this.owner.load({ first, count: Math.ceil(this.frame.clientHeight / height) + 2 * spare });
    this.first = first;
    this.rows = rows;
    this.resize(total);
    const current = rows.findIndex((row) => this.owner.isCurrent?.(row));
    this.index = current < 0 ? this.index : first + current;
    this.draw();
  }

  /** Scrolls to a row, and makes it the current one.
   * @param {number} index @returns {Promise<void>} */
  async select(index) {
    const [height, scale] = [this.owner.rowHeight(), this.scale()];
    const chosen = Math.max(0, Math.min(this.total - 1, index));
    const lowest = Math.ceil(((chosen + 1) * height - this.frame.clientHeight) / scale);
    this.frame.scrollTop = Math.min(Math.floor((chosen * height) / scale), Math.max(this.frame.scrollTop, lowest));
    await this.load();
    this.index = chosen;
    const row = this.current();
    if (row) {
      this.owner.select?.(row);
    }
  }

  /** @returns {Row | undefined} */
  current() {
    return this.rows[this.index - this.first];
  }

  /** Lets Enter and Down lead from an input to the list.
   * @param {HTMLElement} input @returns {void} */
  follow(input) {
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === "ArrowDown") {
        event.preventDefault();
        this.frame.focus();
        act(() => this.load().then(() => this.select(this.index)));
      }
    });
  }

  /** @param {KeyboardEvent} event @returns {void} */
  press(event) {
    const page = Math.floor(this.frame.clientHeight / this.owner.rowHeight());
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (event.key in steps) {
      event.preventDefault();
      act(() => this.select(this.index + steps[event.key]));
    } else if (event.key === "Enter") {
      this.withCurrent((row) => this.owner.open(row, event));
    }
  }

  /** @param {(row: Row) => unknown} job @returns {void} */
  withCurrent(job) {
    act(async () => {
      await this.load();
      await (this.index >= 0 ? this.select(this.index) : undefined);
      const row = this.current();
      await (row && job(row));
    });
  }

  /** @returns {void} */
  draw() {
    const height = this.owner.rowHeight();
    const shift = this.frame.scrollTop * (1 - this.scale());
    const role = this.frame.getAttribute("role") === "tree" ? "treeitem" : "option";
    update(this.sheet, ...this.rows.map((row, offset) => {
      const index = this.first + offset;
      const made = withAttributes(this.owner.draw(row), {
        id: `${this.frame.id}-${index}`, role, "aria-selected": this.owner.isCurrent?.(row) ?? index === this.index });
      made.classList.add("row");
      made.style.top = `${Math.round(index * height + shift)}px`;
      made.style.height = `${height}px`;
      made.onclick = (event) => act(() => {
        this.index = index;
        this.owner.select?.(row);
        return this.owner.open(row, event);
      });
      return made;
    }));
    this.frame.setAttribute("aria-activedescendant", `${this.frame.id}-${this.index}`);
  }
}

/** @template Row @param {Row[]} all @param {Stretch} window @returns {Page<Row>} */
function pageOf(all, { first, count }) {
  return { total: all.length, rows: all.slice(first, first + count) };
}
