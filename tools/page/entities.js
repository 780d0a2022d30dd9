// The tree, which is a flat list of matches while it is filtered.

const SMALL_WORLD = 200; // entities; a tree of no more starts with every branch open

/** @implements {Panel} */
class EntityPanel {
  /** @param {Source} source */
  constructor(source) {
    this.source = source;
    this.details = new DetailsPane(source, (id) => this.reveal(id));
    /** @type {boolean | undefined} undefined until the first draw */
    this.opensAll = undefined;
    /** @type {Set<string>} the branches that are not as `opensAll` says */
    this.toggled = new Set();
    this.seeksEntity = true; // the next draw scrolls to the chosen entity
    this.status = "";
    /** @type {Word[]} */
    this.words = [];
    /** @type {VirtualList<EntityRow>} */
    this.list = new VirtualList(byId("tree"), {
      rowHeight: () => 28,
      load: (window) => this.load(window),
      draw: (row) => this.drawRow(row),
      open: (row, event) => this.activate(row, event),
      select: ({ id }) => amend({ entity: id }),
      isCurrent: ({ id }) => id === place.entity,
    });
    this.showInputs = /** @type {const} */ (["search", "query"]).map((name) => {
      this.list.follow(byId(name));
      return bindInput(name, name, () => this.startOver());
    });
    this.list.frame.addEventListener("keydown", (event) => {
      if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
        this.list.withCurrent((row) => this.turn(row, event.key === "ArrowRight"));
      }
    });
    byId("archetype-filter").onclick = () => this.filter({});
    byId("expand").onclick = () => act(() => this.openAll(true));
    byId("collapse").onclick = () => act(() => this.openAll(false));
  }

  /** @returns {boolean} */
  isFiltered() {
    return searchWords(place.search).length > 0 || place.query.trim() !== "" || place.archetype !== "";
  }

  /** A new filter chooses its first match. Taking the filter away keeps the entity.
   * @returns {void} */
  startOver() {
    this.list.rewind();
    this.seeksEntity = true;
    amend({ entity: this.isFiltered() ? "" : place.entity });
  }

  /** @param {Partial<Place>} filter @returns {void} */
  filter(filter) {
    act(async () => {
      go({ tab: "entities", search: "", query: "", archetype: "", ...filter });
      this.startOver();
      await queue.draw();
      this.list.frame.focus();
    });
  }

  /** Shows the entity in the tree, and chooses it.
   * @param {string} id @returns {void} */
  reveal(id) {
    this.filter({ entity: id });
  }

  /** @param {boolean} opensAll @returns {void} */
  openAll(opensAll) {
    this.opensAll = opensAll;
    this.toggled.clear();
    this.list.rewind();
  }

  /** @param {string} id @param {boolean} isOpen @returns {void} */
  setOpen(id, isOpen) {
    this.toggled.delete(id);
    if (isOpen !== this.opensAll) {
      this.toggled.add(id);
    }
  }

  /** The arrow, Enter and a double click open a branch, or lead from a match to the tree.
   * @param {EntityRow} row @param {Event} event @returns {void} */
  activate(row, event) {
    const onArrow = event.target instanceof Element && event.target.classList.contains("twisty");
    if (event instanceof MouseEvent && !onArrow && event.detail !== 2) {
      return;
    }
    if (this.isFiltered()) {
      this.reveal(row.id);
    } else if (row.children) {
      this.setOpen(row.id, !row.open);
    }
  }

  /** The right arrow opens a branch and then enters it. The left one closes it, and then leaves it.
   * @param {EntityRow} row @param {boolean} opens @returns {Promise<void>} */
  async turn(row, opens) {
    if (row.children && Boolean(row.open) !== opens) {
      this.setOpen(row.id, opens);
    } else if (opens && row.open) {
      await this.list.select(this.list.index + 1);
    } else if (!opens && row.parent && !this.isFiltered()) {
      await this.scrollTo(row.parent.id);
    }
  }

  /** A query that cannot be read has no rows, and says why.
   * @param {Stretch} window @param {string} [find] @returns {Promise<Page<EntityRow>>} */
  async load(window, find) {
    const filter = { ...place, opensAll: Boolean(this.opensAll), toggled: this.toggled };
    const all = counted(this.source.entityCount(), "entity", "entities");
    this.words = searchWords(place.search);
    try {
      const page = await this.source.rows(filter, window, find);
      this.status = (this.isFiltered() ? `Found ${figure(page.total)} of ${all}` : all) +
        (page.complete === false ? ", before the time ran out" : "") +
        (page.absent?.length ? ` · nothing has ${printable(page.absent.join(" or "))}` : "");
      return page;
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 400)) {
        throw error;
      }
      this.status = printable(error.message);
      return { total: 0, rows: [] };
    }
  }

  /** @param {string} id @returns {Promise<void>} */
  async scrollTo(id) {
    const { total, found } = await this.load({ first: 0, count: 0 }, id);
    this.list.resize(total);
    if (found !== undefined) {
      await this.list.select(found);
      amend({ entity: id }); // a running world may have moved its rows meanwhile
    }
  }

  /** @returns {Promise<void>} */
  async draw() {
    const isFirst = this.opensAll === undefined;
    const isFiltered = this.isFiltered();
    this.opensAll ??= this.source.entityCount() <= SMALL_WORLD;
    this.showInputs.forEach((show) => show());
    byId("expand").hidden = byId("collapse").hidden = isFiltered;
    byId("archetype-filter").hidden = place.archetype === "";
    const entity = this.seeksEntity && place.entity ? await this.source.entity(place.entity) : null;
    this.seeksEntity = false;
    if (entity) {
      (isFiltered ? [] : entity.ancestors).forEach(({ id }) => this.setOpen(id, true));
      await this.scrollTo(entity.id);
    }
    await this.list.load();
    if (!place.entity && this.list.total > 0) {
      await this.list.select(0);
      if (isFirst && !isFiltered) {
        this.setOpen(place.entity, true);
      }
      await this.list.load();
    }
    update(byId("tree-status"), this.status);
    await this.details.draw();
  }

  /** @param {EntityRow} row @returns {HTMLElement} */
  drawRow(row) {
    const { depth, children, open, parent, change, matches } = row;
    const summary = (matches?.length ? matches : row.components).slice(0, 12).join(" · ");
    const note = depth === undefined ? parent && `in ${labelOf(parent).slice(0, 30)}` : children && figure(children);
    const kind = change === "created" ? "created" : "changed";
    const made = element("div", "entity",
      element("span", "twisty", children ? (open ? "▾" : "▸") : ""),
      element("span", row.name ? "name" : "name nameless", ...marked(labelOf(row), this.words)),
      note ? element("span", "count", note) : "",
      change ? element("span", `badge ${kind}`, kind) : "",
      element("span", "summary", ...marked(printable(summary), this.words)));
    made.style.paddingLeft = `min(40%, ${8 + Math.min(depth ?? 0, 20) * 18}px)`;
    return withAttributes(made, { "aria-level": depth === undefined ? undefined : depth + 1,
      "aria-expanded": children ? Boolean(open) : undefined });
  }
}
