// usage: node picture.mjs VARVE SAMPLES EXAMPLE. Makes the picture in the README, docs/images/inspector.png.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { Chromium } from "./chromium.mjs";
import { browser, programs, serve, shows, soon, withBrowser } from "./harness.mjs";

await withBrowser(Chromium, async () => {
  await browser.resize(1200, 760);
  await serve(programs.example);
  await shows("#title", "Harbour");
  await browser.click("#tree .row", "Petrel");
  await soon(async () => assert.ok((await browser.evaluate("document.getElementById('scrub').max")) > 560));
  await browser.click("#pause");
  await browser.click("#details [data-key=x] .plot-tool");
  for (let step = 0; step < 2; step++) {
    await browser.click("#details [data-key=points] .change-tool");
  }
  await browser.evaluate("document.getElementById('details').scrollTop = 0");
  writeFileSync(new URL("../../../docs/images/inspector.png", import.meta.url), await browser.screenshot());
});
