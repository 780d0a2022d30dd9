// The heading and the tabs, and for a running world the clock that keeps the page fresh.

const REFRESH_MILLISECONDS = 200;

/** @param {FileSource} source @returns {void} */
function drawFileHeading(source) {
  const { data, file } = source;
  document.title = byId("title").textContent = printable(data.files.map(({ name }) => name).join(" → "));
  byId("facts").textContent = [
    `${data.files.map(({ entities }) => figure(entities)).join(" → ")} ${file.entities === 1 ? "entity" : "entities"}`,
    counted(data.types.length, "component", "components"),
    `${sized(file.bytes)} of ${file.format === "json" ? "JSON" : "binary"}`,
    file.handles ? "with handles" : "no handles",
  ].join(" · ");
  const counts = { differences: data.comparison?.count ?? 0, entities: file.entities,
    archetypes: data.archetypes.filter(({ sparse }) => !sparse).length, resources: data.resources.length };
  for (const [name, count] of Object.entries(counts)) {
    byId(`${name}-tab`).append(element("small", "", figure(count)));
  }
  // They take one line until they are opened, so that they leave a small window its room.
  const notices = source.notices();
  byId("notices").hidden = notices.length === 0;
  byId("notices").append(
    element("summary", "", notices.length > 1 ? `${notices.length} notices: ` : "", notices[0] ?? ""),
    element("div", "", ...notices.map((text) => element("p", "notice", text))));
}

/** @param {LiveState} state @returns {void} */
function drawLiveHeading({ title, entities, editable, paused, frame }) {
  document.title = printable(title);
  update(byId("title"), printable(title));
  update(byId("facts"), [counted(entities, "entity", "entities"), paused && "paused",
    frame !== undefined && `as in frame ${figure(frame)}`, !editable && "read-only"].filter(Boolean).join(" · "));
}

/** Asks again after a rest of twice what the last answers took, so that the server is idle most of the time.
 * @param {LiveSource} live @returns {Promise<void>} */
async function keepFresh(live) {
  const start = performance.now();
  if (!document.hidden) {
    await act(() => (live.stateFrame = undefined));
  }
  const rest = byId("trouble").hidden ? Math.max(REFRESH_MILLISECONDS, 2 * (performance.now() - start)) : 1000;
  setTimeout(() => keepFresh(live), Math.min(rest, 2500));
}

/** @param {Record<string, Panel>} panels @param {string[]} offered @returns {string} the tab that is shown */
function drawTabs(panels, offered) {
  const chosen = offered.includes(place.tab) ? place.tab : offered[0];
  for (const name of Object.keys(panels)) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).hidden = !offered.includes(name);
    byId(`${name}-tab`).setAttribute("aria-selected", String(name === chosen));
  }
  return chosen;
}

/** @param {LiveSource} live @param {Record<string, Panel>} panels @returns {() => Promise<void>} */
function liveDrawing(live, panels) {
  const timeline = timelineBar(live);
  return async () => {
    let trouble = "";
    try {
      await live.catchUp();
      drawLiveHeading(live.state);
      await timeline.draw();
      const offered = ["entities", "archetypes", "resources", "systems",
        ...(live.state.timeline ? ["snapshots", "differences"] : [])];
      await panels[drawTabs(panels, offered)].draw();
    } catch (error) {
      if (!(error instanceof Refusal)) {
        throw error;
      }
      trouble = printable(error.message);
    }
    byId("trouble").hidden = !trouble;
    update(byId("trouble"), trouble);
  };
}

/** @returns {void} */
function listenToControls() {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (event.key === "/" && !isTyping) {
      event.preventDefault();
      const inDifferences = !byId("differences").hidden;
      act(() => inDifferences || go({ tab: "entities" })).then(() =>
        byId(inDifferences ? "change-search" : "search").focus());
    } else if (event.key === "Escape" && heldControl) {
      heldControl = null; // the next draw puts its value back
      act();
    }
  });
  for (const type of ["focusin", "input", "pointerdown"]) {
    document.addEventListener(type, (event) => (heldControl = event.target), true);
  }
  document.addEventListener("focusout", ({ target }) => (heldControl = heldControl === target ? null : heldControl));
  byId("message-close").onclick = () => showMessage("");
}

/** @returns {void} */
function main() {
  /** @type {Data | null} */
  const data = JSON.parse(byId("data").textContent ?? "");
  const source = data ? new FileSource(data) : new LiveSource();
  const entities = new EntityPanel(source);
  /** @type {Record<string, Panel>} */
  const panels = {
    entities,
    archetypes: archetypePanel(source, entities),
    differences: differencePanel(source, entities),
    resources: resourcePanel(source, (id) => entities.reveal(id)),
  };
  readAddress();
  if (source instanceof LiveSource) {
    Object.assign(panels, { systems: systemPanel(source), snapshots: costPanel(source) });
    byId("facts").textContent = "Waiting for the game…"; // a large world's first snapshot takes many frames
    byId("query").hidden = false;
    byId("differences-tab").parentElement?.append(byId("differences-tab"));
    queue.draw = liveDrawing(source, panels);
    keepFresh(source);
  } else {
    const offered = [...(source.data.comparison ? ["differences"] : []), "entities", "archetypes", "resources"];
    drawFileHeading(source);
    queue.draw = () => panels[drawTabs(panels, offered)].draw();
  }
  for (const tab of Object.keys(panels)) {
    byId(`${tab}-tab`).onclick = () => act(() => go({ tab }));
  }
  addEventListener("popstate", () => {
    readAddress();
    act(() => (entities.seeksEntity = true));
  });
  listenToControls();
  act();
}

main();
