// What the tests do in any browser. A driver adds start, stop, open, resize, run, clickAt, insert and press.

export class Browser {
  constructor() {
    /** @type {string[]} exceptions, console errors, and requests for anything but the page */
    this.problems = [];
  }

  /** Evaluates it once the page has been drawn, and has nothing left to do.
   * @param {string} expression @returns {Promise<any>} */
  evaluate(expression) {
    return this.run(`(async () => {
      do {
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      } while (document.body.getAttribute("aria-busy") === "true");
      return ${expression};
    })()`);
  }

  /** The text of each visible element.
   * @param {string} selector @returns {Promise<string[]>} */
  texts(selector) {
    return this.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})]
      .filter((each) => each.checkVisibility()).map((each) => each.textContent)`);
  }

  /** With the mouse, on the first visible one that has this text.
   * @param {string} selector @param {string} [text] @param {number} [across] how far along it, from 0 to 1
   * @returns {Promise<void>} */
  async click(selector, text = "", across = 0.5) {
    const box = await this.evaluate(`(() => {
      const found = [...document.querySelectorAll(${JSON.stringify(selector)})]
        .find((each) => each.checkVisibility() && each.textContent.includes(${JSON.stringify(text)}));
      found.scrollIntoView({ block: "nearest" });
      return found.getBoundingClientRect().toJSON();
    })()`);
    await this.clickAt(Math.round(box.x + box.width * across), Math.round(box.y + box.height / 2));
    await this.evaluate("0");
  }

  /** Replaces what an input holds.
   * @param {string} selector @param {string} text @returns {Promise<void>} */
  async type(selector, text) {
    await this.click(selector);
    await this.evaluate("document.activeElement.select()");
    await this.insert(text);
  }
}
