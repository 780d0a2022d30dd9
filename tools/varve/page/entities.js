// The tree, which is a flat list of matches during a search, and the values of the chosen entity.

/** @param {string} title @param {[string, ...(Node | string)[]][]} lines @returns {HTMLElement} */
function card(title, lines) {
  const list = element("dl", "");
  for (const [name, ...value] of lines) {
    list.append(element("dt", "", name), element("dd", "", ...value));
  }
  return element("div", "card", element("h3", "", title), lines.length > 0 ? list : "");
}

class EntityPanel {
  /** @param {World} world */
  constructor(world) {
    this.world = world;
    this.input = /** @type {HTMLInputElement} */ (byId("search"));
    this.archetype = NONE;
    /** @type {string[]} */
    this.words = [];
    this.isOpen = new Uint8Array(world.count).fill(world.count <= 200 ? 1 : 0);
    this.list = new VirtualList(byId("tree"), 28, {
      draw: (entity) => this.drawRow(entity),
      select: (entity) => this.drawDetails(entity),
      open: (entity, event) => this.activate(entity, event),
    });
    this.input.addEventListener("input", () => this.refresh(false));
    this.list.frame.addEventListener("keydown", (event) => this.press(event));
    byId("archetype-filter").addEventListener("click", () => this.filter(NONE));
    byId("expand").addEventListener("click", () => this.openAll(true));
    byId("collapse").addEventListener("click", () => this.openAll(false));
    this.isOpen[0] = 1;
    this.refresh(false);
    if (world.count > 0) {
      this.list.current = 0;
      this.drawDetails(0);
    }
  }

  /** @returns {boolean} */
  isFiltered() {
    return this.words.length > 0 || this.archetype !== NONE;
  }

  /** @param {boolean} keepPlace @returns {void} */
  refresh(keepPlace) {
    const { world, archetype } = this;
    this.words = searchWords(this.input);
    const isFiltered = this.isFiltered();
    // A word with "=" in it is a whole name and a whole value, so that x=2 finds neither max=2 nor x=20.
    const sought = this.words.map((word) => (/.=./.test(word) ? [`\n${word}\n`, `.${word}\n`] : [word]));
    const rows = world.walk((entity) => isFiltered || this.isOpen[entity] === 1).filter((entity) =>
      (archetype === NONE || world.data.entities[entity][1] === archetype) &&
      sought.every((forms) => forms.some((form) => world.searchText(entity).includes(form) ||
        (form[0] === "#" && form === `#${world.data.entities[entity][3]}`))));
    this.list.show(rows, keepPlace);
    const total = counted(world.count, "entity", "entities");
    byId("tree-status").textContent = isFiltered ? `Found ${figure(rows.length)} of ${total}` : total;
    byId("expand").hidden = byId("collapse").hidden = isFiltered;
    byId("archetype-filter").hidden = archetype === NONE;
    byId("archetype-filter").textContent = "One archetype ×";
  }

  /** @param {number} archetype @returns {void} */
  filter(archetype) {
    this.archetype = archetype;
    this.input.value = "";
    this.refresh(false);
  }

  /** @param {boolean} isOpen @returns {void} */
  openAll(isOpen) {
    this.isOpen.fill(Number(isOpen));
    this.refresh(false);
  }

  /** @param {number} entity @returns {void} */
  toggle(entity) {
    this.isOpen[entity] ^= 1;
    this.refresh(true);
  }

  /** Shows the entity in the tree, and chooses it.
   * @param {number} entity @returns {void} */
  reveal(entity) {
    showTab("entities");
    for (let at = this.world.parent(entity); at !== NONE; at = this.world.parent(at)) {
      this.isOpen[at] = 1;
    }
    this.filter(NONE);
    this.list.select(entity);
    this.list.frame.focus();
  }

  /** The arrow, Enter and a double click open a branch, or lead from a match to the tree.
   * @param {number} entity @param {Event} event @returns {void} */
  activate(entity, event) {
    const onArrow = event.target instanceof Element && event.target.classList.contains("twisty");
    if (event instanceof MouseEvent && !onArrow && event.detail !== 2) {
      return;
    }
    if (this.isFiltered()) {
      this.reveal(entity);
    } else {
      this.toggle(entity);
    }
  }

  /** @param {KeyboardEvent} event @returns {void} */
  press(event) {
    const entity = this.list.current;
    if (this.isFiltered() || !["ArrowLeft", "ArrowRight"].includes(event.key) || entity === NONE) {
      return;
    }
    const children = this.world.children.get(entity);
    const opens = event.key === "ArrowRight";
    const next = opens ? children?.[0] ?? NONE : this.world.parent(entity);
    if (children && Boolean(this.isOpen[entity]) !== opens) {
      this.toggle(entity);
    } else if (next !== NONE) {
      this.list.select(next);
    }
  }

  /** @param {number} entity @returns {HTMLElement} */
  drawRow(entity) {
    const { world, words } = this;
    const [parent, , childCount, , name] = world.data.entities[entity];
    const isFiltered = this.isFiltered();
    const hasBranch = !isFiltered && world.children.has(entity);
    const row = element("div", "entity",
      element("span", "twisty", hasBranch ? (this.isOpen[entity] ? "▾" : "▸") : ""),
      element("span", name ? "name" : "name nameless", ...marked(world.label(entity), words)));
    if (!isFiltered) {
      row.style.paddingLeft = `${8 + Math.min(world.depths[entity], 20) * 18}px`;
      row.setAttribute("aria-level", String(world.depths[entity] + 1));
      row.append(childCount > 0 ? element("span", "count", figure(childCount)) : "");
    } else if (parent !== NONE) {
      row.append(element("span", "count", `in ${world.label(parent).slice(0, 30)}`));
    }
    if (hasBranch) {
      row.setAttribute("aria-expanded", String(this.isOpen[entity] === 1));
    }
    const firstChange = world.changes.get(entity)?.[0];
    if (firstChange) {
      const kind = firstChange[0] === "created" ? "created" : "changed";
      row.append(element("span", `badge ${kind}`, kind));
    }
    const found = world.facts(entity).filter((fact) => words.some((word) => fact.toLowerCase().includes(word)));
    const summary = found.length > 0 ? found : world.components(entity).map(componentTitle);
    row.append(element("span", "summary", ...marked(summary.slice(0, 12).join(" · "), words)));
    return row;
  }

  /** @param {Component} component @returns {HTMLElement} */
  drawComponent(component) {
    const { type, fields } = component;
    return card(componentTitle(component), fields.map((field, index) => {
      const text = this.world.fieldText(field);
      const isLink = typeof field === "number" && field < this.world.count;
      return [type.fields[index], isLink ? button("link", text, () => this.reveal(field)) : text];
    }));
  }

  /** @param {number} entity @returns {void} */
  drawDetails(entity) {
    const { world } = this;
    const [, , childCount, id] = world.data.entities[entity];
    const ancestors = world.ancestors(entity);
    const trail = element("p", "trail", ancestors.length < world.depths[entity] ? "… / " : "");
    for (const ancestor of ancestors) {
      trail.append(button("link", world.label(ancestor), () => this.reveal(ancestor)), " / ");
    }
    const missing = childCount - (world.children.get(entity)?.length ?? 0);
    const facts = `${world.file.handles ? "Handle" : "Number"} ${id} · ${counted(childCount, "child", "children")}` +
      (missing > 0 ? `, of which this page leaves out ${figure(missing)}` : "");
    const details = byId("details");
    details.replaceChildren(trail, element("h2", "", world.label(entity)), element("p", "trail", facts));
    const changes = world.changes.get(entity) ?? [];
    if (changes.length > 0 && changes[0][0] !== "created") {
      const title = changes.length > 200 ? `The first 200 of ${figure(changes.length)} differences` : "Differences";
      details.append(card(title, changes.slice(0, 200).map(([kind, , , place, before, after]) =>
        [place || kind, element("span", "before", before), before && after ? " → " : `${before && " "}${kind} `,
          element("span", "after", after)])));
    }
    for (const component of world.components(entity)) {
      details.append(this.drawComponent(component));
    }
  }
}
