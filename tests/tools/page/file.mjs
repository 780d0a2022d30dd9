// The pages that `varve view` writes.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

import { browser, hasFewElements, searches, shows, view } from "./harness.mjs";

/** @type {Record<string, () => Promise<void>>} */
export const fileTests = {
  async "the tree opens, closes and shows values"() {
    await view("before.varve");
    await shows("#tree .name", "level", "hall", "hero", "torch", "door", "cellar", "rat", "#8v0", "#9v0", "door");
    await browser.click("#collapse");
    await browser.click("#tree .twisty");
    await shows("#tree .name", "level", "hall", "cellar");
    await browser.press("End", "ArrowRight", "ArrowRight");
    await shows("#details h2", "rat");
    await shows("#details h3", "Enemy", "Health", "Position", "Target", "Referred to by 1 field");
    await browser.click("#details .link", "@hero");
    await shows("#tree [aria-selected=true] .name", "hero");
    await shows("#details dd", "1 item", '"arrow"', "20", "100", "1.5", "0.1", "Target.entity", "Target.entity");
    await browser.press("ArrowLeft", "ArrowLeft");
    await shows("#tree [aria-expanded=false] .name", "hall");
  },

  async "sparse components and switches show and are found"() {
    await view(fileURLToPath(new URL("../../serialize/json/version-2.json", import.meta.url)));
    await shows("#details h3", "Rank", "Shield", "Poison (off)", "Stunned");
    for (const [words, count] of [["Shield=off", 2], ["poison", 8], ["damage=4", 1], ["stunned", 3]]) {
      await browser.type("#search", String(words));
      await shows("#tree-status", `Found ${count} of 12 entities`);
    }
  },

  async "search finds names, components and values"() {
    await view("before.varve");
    for (const [words, ...found] of [["DOOR", "door", "door"], ["enemy", "rat", "#8v0", "#9v0"], ["arrow", "hero"],
      ["Health.points=100", "hero"], ["points=10"], ["ints=100"],
      ["door y=-4", "door"], ["entity=@rat", "#9v0"], [".*"],
      ["#4v0", "hero"], ["4v0"]]) {
      await browser.type("#search", words);
      await shows("#tree .name", ...found);
      await shows("#tree-status", `Found ${found.length} of 10 entities`);
    }
  },

  async "the chart is to scale and leads to entities"() {
    await view("before.varve");
    await browser.click("#resources-tab");
    await shows("#resources :is(h3, dt, dd)", "Score", "points", "0");
    await browser.click("#archetypes-tab");
    const widths = await browser.evaluate(
      "[...document.querySelectorAll('#chart .bar')].map((bar) => bar.offsetWidth)");
    assert.deepEqual(widths.map((/** @type {number} */ width) => Math.round((6 * width) / widths[0])), [6, 2, 1, 1]);
    await browser.click("#by-bytes");
    assert.match((await browser.texts("#chart .row"))[1], /^Bag/);
    await browser.click("#chart .row", "2 entities × 20 B = 40 B");
    await shows("#tree .name", "#8v0", "#9v0");
  },

  async "differences are listed, filtered and lead to entities"() {
    await view("before.varve", "after.varve");
    await shows("#changes-status", "11 differences · entities matched by handle");
    await browser.click("#only-destroyed");
    await shows("#changes .row", "destroyedlevel/cellar/rat");
    await browser.click("#only-destroyed");
    await browser.type("#change-search", "hero health");
    await shows("#changes .row > *", "changed", "level/hall/hero", "Health.points", "100", "75");
    await browser.click("#changes .row");
    await shows("#details h2", "hero");
    assert.ok((await browser.texts("#details dd")).includes("100 → 75"));
    await shows("#tree .row:has(.created) .name", "chest");
    await view("before.varve", "before-plain.varve");
    await shows("#changes-status", "The files hold the same · entities matched by path");
  },

  async "strings from the file stay text"() {
    await view("empty.varve", "awkward.varve");
    assert.ok((await browser.texts("#changes .after")).includes('{text: "<!--<script>"}'));
    await browser.click("#entities-tab");
    await shows("#tree .name", "</script><script>window.ran = true</script>",
      '<img src=x onerror="window.ran = true">', "<!--<script>", "caf\\xe9 \\xff\\xc0\\xaf",
      "\\x1b[2J\\x07\\x0d\\n\\x7f\\u009b", "__proto__", "a\\u202eb", "/*DATA*/ %s%n \\ 日本");
    await browser.type("#search", "<img");
    await browser.click("#tree .row");
    await shows("#details h2", '<img src=x onerror="window.ran = true">');
    await shows("#details h3", "<b>Tag</b>\\x1b[31m", "Bag", "Position");
    await browser.click("#archetypes-tab");
    assert.deepEqual(await browser.evaluate(
      "['ran' in window, document.scripts.length, document.querySelectorAll('img, b').length]"), [false, 2, 0]);
  },

  async "what is left out is said"() {
    await view("before.varve", "lossy.varve", "--limit", "4");
    await browser.click("#notices summary");
    const notices = (await browser.texts(".notice")).join("\n");
    assert.match(notices, /the save left out Sound[^]*leaves out 6 of 10 entities[^]*last 8 of 12 differences/);
    await browser.click("#notices summary");
    await browser.click("#entities-tab");
    await browser.click("#tree .row", "cellar");
    assert.match((await browser.texts("#details"))[0], /4 children, of which this page leaves out 4/);
    await view("awkward.varve");
    assert.match((await browser.texts("#notices summary"))[0], /1 long value is cut/);
    await view("empty.varve");
    await shows("#tree-status", "0 entities");
  },

  async "100,000 entities and differences take few elements"() {
    await view("crowd.varve", "crowd-moved.varve");
    await shows("#notices");
    await shows("#changes-status", "100,000 differences · entities matched by handle");
    await browser.evaluate("document.getElementById('changes').scrollTop = 1e9");
    assert.match((await browser.texts("#changes .row")).at(-1) ?? "", /squad 999/);
    await browser.click("#entities-tab");
    await browser.click("#expand");
    await browser.evaluate("document.getElementById('tree').scrollTop = 1e9");
    assert.equal((await browser.texts("#tree .name")).at(-2), "unit 99998");
    await hasFewElements();
    await browser.type("#search", "enemy");
    await shows("#tree-status", "Found 24,000 of 100,000 entities");
    await hasFewElements();
    await browser.type("#search", '"unit 77777"');
    await shows("#tree .name", "unit 77777");
  },

  async "a chain 100,000 deep can be walked"() {
    await view("chain-plain.varve");
    await browser.type("#search", "#99999");
    await browser.click("#tree .row");
    await browser.press("Enter");
    await shows("#tree [aria-level='100000'] .name", "#99999");
    await hasFewElements();
  },

  async "Back returns from a reference, with the search"() {
    await view("town.varve");
    await browser.type("#search", "amount=1000000");
    await shows("#details h2", "hero");
    await browser.click("#details .link", "@smith");
    await shows("#details h2", "smith");
    await shows("#tree-status", "458 entities");
    await browser.evaluate("history.back()");
    await shows("#details h2", "hero");
    await shows("#tree .name", "hero");
    assert.equal(await browser.evaluate("document.getElementById('search').value"), "amount=1000000");
    await browser.evaluate("history.forward()");
    await shows("#tree [aria-selected=true] .name", "smith");
    await browser.open((await browser.evaluate("location.href")).replace("5v0", "4v0"));
    await shows("#tree [aria-selected=true] .name", '12" pipe');
  },

  async "references in lists, arrays and structs are links, both ways"() {
    await view("town.varve");
    await browser.click("#tree .row", "hero");
    await shows("#details dd .link", "@smith", "@guard", "@room", '@12" pipe', "@land");
    await browser.click("#details .link", "@land");
    await shows("#referrers :is(dt, dd)", "hero", "Journal.friends[1]");
    await browser.click("#details .tool", "›");
    await shows("#details .field-line:nth-child(2) dt", "items[20]");
    await browser.click("#referrers .link");
    await shows("#details h2", "hero");
  },

  async "bytes count what lists and strings hold"() {
    await view("town.varve");
    await browser.click("#archetypes-tab");
    await browser.click("#by-bytes");
    assert.match((await browser.texts("#chart .row"))[0], /^Map.* = 2\.0 MB$/);
  },

  async "search finds the values that are there, and no others"() {
    await view("town.varve");
    await searches();
  },

  async "a change shows where it differs"() {
    await view("town.varve", "town-later.varve");
    const [before, after] = [await browser.texts("#changes .before"), await browser.texts("#changes .after")];
    assert.deepEqual([...before.slice(0, 2), ...after.slice(0, 2)],
      ["@room/door (#2v0)", "@room/door (#2v0)", "@room/door (#3v0)", "@room/door (#3v0)"]);
    assert.match(after[2], /^…x{4,20}Y/);
  },

  async "keys lead from the search to its matches, and the details follow"() {
    await view("town.varve");
    await browser.click("#tree .row", "smith");
    await browser.type("#search", "door");
    await browser.press("ArrowDown", "ArrowDown");
    await shows("#details .trail:last-child", "Handle 3v0 · 0 children");
    await browser.type("#search", "pipe");
    await browser.press("Enter", "Enter");
    await shows("#tree [aria-selected=true][aria-level='3'] .name", '12" pipe');
    await browser.type("#search", "nothing-has-this");
    await shows("#details", "No entity is chosen.");

    await browser.resize(700, 400);
    await browser.type("#search", "journal");
    await browser.press("Enter");
    await browser.evaluate("document.getElementById('details').scrollTop = 60");
    assert.ok((await browser.evaluate("document.getElementById('details').scrollTop")) > 0);
    await browser.press("ArrowDown");
    await shows("#details h2", "hero");
    assert.equal(await browser.evaluate("document.getElementById('details').scrollTop"), 0);

    await browser.click("#archetypes-tab");
    await browser.click("#chart .row", "450 entities");
    await browser.press("ArrowDown");
    await shows("#details h2", "#10v0");
  },

  async "small windows keep room for the tree and the differences"() {
    /** @type {(selector: string, size: string) => Promise<number>} */
    const measure = (selector, size) => browser.evaluate(`document.querySelector("${selector}").${size}`);
    await view("before.varve", "lossy.varve", "--limit", "4");
    await browser.resize(375, 667);
    assert.ok((await measure("#changes .after", "offsetWidth")) > 280);
    assert.equal(await measure("html", "scrollWidth"), await measure("html", "clientWidth"));
    await browser.resize(640, 400);
    await browser.click("#entities-tab");
    assert.ok((await measure("#tree", "clientHeight")) >= 6 * 28);
  },
};
