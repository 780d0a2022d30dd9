// The heading, the notices of what is left out, and the tabs.

const TABS = ["differences", "entities", "archetypes", "resources"];

/** @param {string} chosen @returns {void} */
function showTab(chosen) {
  for (const name of TABS) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).setAttribute("aria-selected", String(name === chosen));
  }
}

/** @param {World} world @returns {string[]} */
function notices({ data, file, count }) {
  const found = data.files.filter(({ dropped }) => dropped.length > 0).map(({ name, dropped }) =>
    `${name} is incomplete: the save left out ${dropped.join(", ")}.`);
  if (count < file.entities) {
    found.push(`This page leaves out ${figure(file.entities - count)} of ${figure(file.entities)} entities, ` +
      "from the bottom of the tree, and search does not see them. The chart counts them all, " +
      "and “varve query” lists them.");
  }
  if (data.comparison && data.comparison.changes.length < data.comparison.count) {
    const { changes, count: total } = data.comparison;
    found.push(`This page leaves out the last ${figure(total - changes.length)} of ${figure(total)} differences. ` +
      "“varve diff” lists them all.");
  }
  if (data.cutValues > 0) {
    found.push(`${counted(data.cutValues, "long value is", "long values are")} cut at ` +
      `${figure(data.longestValue)} bytes. “varve query” and “varve info” show values whole.`);
  }
  return found;
}

/** @returns {void} */
function main() {
  const world = new World(JSON.parse(byId("data").textContent ?? ""));
  const { data, file } = world;
  document.title = byId("title").textContent = data.files.map(({ name }) => name).join(" → ");
  byId("facts").textContent = [
    `${data.files.map(({ entities }) => figure(entities)).join(" → ")} ${file.entities === 1 ? "entity" : "entities"}`,
    counted(data.types.length, "component", "components"),
    `${sized(file.bytes)} of ${file.format === "json" ? "JSON" : "binary"}`,
    file.handles ? "with handles" : "no handles",
  ].join(" · ");
  byId("notices").append(...notices(world).map((text) => element("p", "notice", text)));

  const counts = [data.comparison?.count ?? 0, file.entities, data.archetypes.length, data.resources.length];
  TABS.forEach((name, index) => {
    byId(`${name}-tab`).append(element("small", "", figure(counts[index])));
    byId(`${name}-tab`).addEventListener("click", () => showTab(name));
  });
  showTab(data.comparison ? "differences" : "entities");

  const entities = new EntityPanel(world);
  setUpChart(world, entities);
  byId("resources").append(element("h2", "", data.resources.length > 0 ? "Resources" : "No resources"));
  for (const [type, ...fields] of data.resources) {
    byId("resources").append(entities.drawComponent({ type: data.types[type], fields }));
  }
  if (data.comparison) {
    byId("differences-tab").hidden = false;
    setUpDifferences(data.comparison, entities);
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      const inDifferences = !byId("differences").hidden;
      showTab(inDifferences ? "differences" : "entities");
      byId(inDifferences ? "change-search" : "search").focus();
    }
  });
  setTimeout(() => world.prepareSearch(0), 100);
}

main();
