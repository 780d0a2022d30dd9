// usage: node run.mjs VARVE SAMPLES EXAMPLE PLAYGROUND [PATTERN]. Tests the page in headless Chromium and Firefox.
// The pattern picks tests by their browser and name.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { Chromium } from "./chromium.mjs";
import { fileTests } from "./file.mjs";
import { Firefox } from "./firefox.mjs";
import { browser, folder, programs, stopServer, withBrowser } from "./harness.mjs";
import { liveTests } from "./live.mjs";

const pattern = new RegExp(process.argv[6] ?? "");
for (const words of [[], ["town"], ["100000"]]) {
  execFileSync(programs.samples, words, { cwd: folder });
}

for (const [Driver, tests] of [[Chromium, { ...fileTests, ...liveTests }], [Firefox, fileTests]]) {
  const chosen = Object.entries(tests).map(([name, test]) => [`${Driver.name}: ${name}`, test])
    .filter(([name]) => pattern.test(name));
  await (chosen.length > 0 && withBrowser(Driver, async () => {
    for (const [name, test] of chosen) {
      try {
        await browser.resize(1280, 720);
        await test();
        assert.deepEqual(browser.problems.splice(0), []);
        console.log(`passed: ${name}`);
      } catch (error) {
        console.error(`FAILED: ${name}\n`, error, browser.problems.splice(0));
        process.exitCode = 1;
      }
      await stopServer();
    }
  }));
}
