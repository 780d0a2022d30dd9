// usage: node page.mjs VARVE SAMPLES. Tests the pages of `varve view` in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { Browser } from "./browser.mjs";

const [varve, samples] = process.argv.slice(2).map((path) => resolve(path));
const folder = mkdtempSync(join(tmpdir(), "varve-page-"));
execFileSync(samples, { cwd: folder });
execFileSync(samples, ["100000"], { cwd: folder });
const browser = new Browser(join(folder, "profile"));
let pageCount = 0;

/** @param {...string} words the arguments of `varve view` @returns {Promise<void>} */
async function view(...words) {
  const page = join(folder, `${++pageCount}.html`);
  execFileSync(varve, ["view", ...words, "--quiet", "-o", page], { cwd: folder });
  await browser.open(page);
}

/** @param {string} selector @param {...string} expected @returns {Promise<void>} */
async function shows(selector, ...expected) {
  assert.deepEqual(await browser.texts(selector), expected);
}

/** @returns {Promise<void>} */
async function hasFewElements() {
  assert.ok((await browser.evaluate("document.querySelectorAll('*').length")) < 1000);
}

/** @type {Record<string, () => Promise<void>>} */
const tests = {
  async "the tree opens, closes and shows values"() {
    await view("before.varve");
    await shows("#tree .name", "level", "hall", "hero", "torch", "door", "cellar", "rat", "#8v0", "#9v0", "door");
    await browser.click("#collapse");
    await browser.click("#tree .twisty");
    await shows("#tree .name", "level", "hall", "cellar");
    await browser.press("End", "ArrowRight", "ArrowRight");
    await shows("#details h2", "rat");
    await shows("#details h3", "Enemy", "Health", "Position", "Target");
    await browser.click("#details .link", "@hero");
    await shows("#tree [aria-selected=true] .name", "hero");
    await shows("#details dd", '[{label: "arrow", count: 20}]', "100", "1.5", "0.1");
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
    const widths = await browser.evaluate("[...document.querySelectorAll('.bar')].map((bar) => bar.offsetWidth)");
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
    const notices = (await browser.texts(".notice")).join("\n");
    assert.match(notices, /the save left out Sound[^]*leaves out 6 of 10 entities[^]*last 8 of 12 differences/);
    await browser.click("#entities-tab");
    await browser.click("#tree .row", "cellar");
    assert.match((await browser.texts("#details"))[0], /4 children, of which this page leaves out 4/);
    await view("awkward.varve");
    assert.match((await browser.texts(".notice"))[0], /1 long value is cut/);
    await view("empty.varve");
    await shows("#tree-status", "0 entities");
  },

  async "100,000 entities and differences take few elements"() {
    await view("crowd.varve", "crowd-moved.varve");
    await shows(".notice");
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
};

const watchdog = setTimeout(() => browser.process.kill(), 300_000);
try {
  await browser.start();
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test();
      assert.deepEqual(browser.problems.splice(0), []);
      console.log(`passed: ${name}`);
    } catch (error) {
      console.error(`FAILED: ${name}\n`, error, browser.problems.splice(0));
      process.exitCode = 1;
    }
  }
  await browser.stop();
} finally {
  clearTimeout(watchdog);
  browser.process.kill();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
