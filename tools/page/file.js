// The source for the data that `varve view` writes. Inside it, entities go by their place in `entities`, which is
// breadth first.

/**
 * @typedef {{name: string, kind: string, levels?: number, fields?: Shape[]}} Shape `levels` counts the arrays and
 *           lists around values of that kind
 * @typedef {string | number | {cut: string} | {more: number} | unknown[]} Field a leaf's text, the entity that it
 *           refers to, the start of a long string, how many items a long list leaves out, or parts
 * @typedef {[parent: number, archetype: number, children: number, id: string | number, name: string,
 *            extras: Extra[] | 0, ...fields: Field[]]} Entity with the fields of its archetype's components but
 *            the name
 * @typedef {[type: number, isOff: boolean, ...fields: Field[]]} Extra a sparse component with its fields, or one of
 *            the archetype's that is off
 * @typedef {{name: string, toggle?: boolean, fields: Shape[]}} Type
 * @typedef {{type: Type, fields: Field[], isOff?: boolean}} Component
 * @typedef {{name: string, format: string, bytes: number, entities: number, handles: boolean,
 *            dropped: string[]}} SourceFile
 * @typedef {[kind: string, entity: number, path: string, place: string, before: string, after: string]} ChangeLine
 * @typedef {object} Data
 * @property {SourceFile[]} files the rest is about the last of these
 * @property {Type[]} types
 * @property {[type: number, ...fields: Field[]][]} resources
 * @property {{count: number, rowSize: number, owned: number, sparse?: boolean, types: number[]}[]} archetypes
 * @property {Entity[]} entities
 * @property {{matchedBy: string, changes: ChangeLine[], count: number}} [comparison]
 * @property {number} cutValues
 * @property {number} longestValue
 * @typedef {(leaf: ValueNode, trail: (string | number)[]) => void} LeafVisitor
 */

const NONE = -1;
const NAME_COMPONENT = "varve.Name";
const ITEMS_PER_PAGE = 20;

/** @template Key, Item @param {Map<Key, Item[]>} lists @param {Key} key @param {Item} item @returns {void} */
function appendTo(lists, key, item) {
  const list = lists.get(key);
  if (list) {
    list.push(item);
  } else {
    lists.set(key, [item]);
  }
}

/** Such as items[2].count.
 * @param {(string | number)[]} steps @returns {string} */
function spellPath(steps) {
  return steps.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("").slice(1);
}

/** @param {Shape[]} shapes @param {string} word @returns {boolean} */
function namesHave(shapes, word) {
  return shapes.some(({ name, fields }) => name.toLowerCase().includes(word) || namesHave(fields ?? [], word));
}

/** @param {Field[]} items @returns {number} */
function countLeftOut(items) {
  return /** @type {{more?: number} | undefined} */ (items[items.length - 1])?.more ?? 0;
}

/** @implements {Source} */
class FileSource {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.file = data.files[data.files.length - 1];
    this.shownTypes = data.archetypes.map((archetype) =>
      archetype.types.map((type) => data.types[type]).filter((type) => type.name !== NAME_COMPONENT));
    /** @type {Map<string, number>} by id */
    this.places = new Map();
    /** @type {Map<number, number[]>} by parent */
    this.children = new Map();
    this.depths = new Uint32Array(data.entities.length);
    data.entities.forEach(([parent, , , id], entity) => {
      this.places.set(String(id), entity);
      appendTo(this.children, parent, entity);
      this.depths[entity] = parent === NONE ? 0 : this.depths[parent] + 1;
    });
    /** @type {Change[]} */
    this.allChanges = (data.comparison?.changes ?? []).map(([kind, entity, label, where, before, after]) =>
      ({ kind, id: entity === NONE ? null : this.identity(entity).id, label, place: where, before, after }));
    /** @type {Map<string | null, Change[]>} */
    this.changesById = new Map();
    this.allChanges.forEach((change) => appendTo(this.changesById, change.id, change));

    // Each of these is made when it is first needed.
    this.listing = { key: "", entities: /** @type {number[]} */ ([]) };
    this.foundChanges = { key: "", changes: this.allChanges };
    /** @type {Map<string, Referrers["referrers"]> | undefined} by target */
    this.references = undefined;
  }

  entityCount() {
    return this.data.entities.length;
  }

  /** @param {number} entity @returns {Identity} */
  identity(entity) {
    const [, , , id, name] = this.data.entities[entity];
    return { id: String(id), name };
  }

  /** @param {number} entity @returns {Component[]} */
  components(entity) {
    const row = this.data.entities[entity];
    let end = 6;
    /** @type {Component[]} */
    const components = this.shownTypes[row[1]].map((type) => {
      end += type.fields.length;
      return { type, fields: /** @type {Field[]} */ (row.slice(end - type.fields.length, end)) };
    });
    for (const [index, isOff, ...fields] of row[5] || []) {
      const type = this.data.types[index];
      const listed = components.find((component) => component.type === type);
      if (listed) {
        listed.isOff = isOff;
      } else {
        components.push({ type, fields, isOff });
      }
    }
    return components;
  }

  /** @returns {Component[]} */
  resourceValues() {
    return this.data.resources.map(([type, ...fields]) => ({ type: this.data.types[type], fields }));
  }

  // ---- Values ----

  /** @param {string} kind @param {Field} field @returns {ValueNode} */
  leaf(kind, field) {
    if (typeof field === "number") {
      return field < this.entityCount() ? { kind, target: this.identity(field) }
        : { kind, text: "an entity that this page leaves out" };
    }
    return typeof field === "string" ? { kind, text: field }
      : { kind, text: /** @type {{cut: string}} */ (field).cut, cut: true };
  }

  /** @param {Shape} shape @param {number} levels @param {Field} field @param {string} focus what is left of the path
   * that chooses pages @returns {ValueNode} */
  node(shape, levels, field, focus) {
    if (!Array.isArray(field)) {
      return this.leaf(shape.kind, field);
    }
    const parts = /** @type {Field[]} */ (field);
    if (levels === 0) {
      const [, chosen, rest] = /^\.?([^.[]*)(.*)$/s.exec(focus) ?? [];
      return { kind: "struct", parts: (shape.fields ?? []).map((member, index) =>
        ({ name: member.name,
          ...this.node(member, member.levels ?? 0, parts[index], member.name === chosen ? rest : "") })) };
    }
    const leftOut = countLeftOut(parts);
    const held = parts.length - (leftOut ? 1 : 0);
    const [, asked = "0", rest = ""] = /^\[(\d+)\](.*)$/s.exec(focus) ?? [];
    const chosen = Math.max(0, Math.min(Number(asked), held - 1));
    const first = chosen - (chosen % ITEMS_PER_PAGE);
    return { kind: "list", count: held + leftOut, first, cut: leftOut > 0 && first + ITEMS_PER_PAGE >= held,
      parts: parts.slice(first, Math.min(held, first + ITEMS_PER_PAGE)).map((item, offset) =>
        this.node(shape, levels - 1, item, first + offset === chosen ? rest : "")) };
  }

  /** @param {Component} component @param {FieldAddress} [focus] @returns {ComponentNode} */
  componentNode({ type, fields, isOff }, focus) {
    const whole = this.node({ ...type, kind: "struct" }, 0, fields, focus?.component === type.name ? focus.field : "");
    return { ...whole, name: type.name, off: isOff };
  }

  /** @param {Component} component @param {LeafVisitor} visit @returns {void} */
  eachLeaf({ type, fields }, visit) {
    /** @type {(string | number)[]} */
    const trail = [];
    /** @type {(step: string | number, shape: Shape, levels: number, field: Field) => void} */
    const walk = (step, shape, levels, field) => {
      trail.push(step);
      const parts = /** @type {Field[]} */ (field);
      if (!Array.isArray(field)) {
        visit(this.leaf(shape.kind, field), trail);
      } else if (levels === 0) {
        shape.fields?.forEach((member, index) => walk(member.name, member, member.levels ?? 0, parts[index]));
      } else {
        parts.slice(0, countLeftOut(parts) ? -1 : undefined).forEach((item, index) =>
          walk(index, shape, levels - 1, item));
      }
      trail.pop();
    };
    walk(type.name, /** @type {Shape} */ (/** @type {unknown} */ (type)), 0, fields);
  }

  // ---- Rows ----

  /** Whether the entity has every word.
   * @param {number} entity @param {Word[]} words @param {string[]} [facts] gets the fields that matched
   * @returns {boolean} */
  matches(entity, words, facts) {
    const { id, name } = this.identity(entity);
    let wanted = words.filter((word) => !(!word.path && namesId(word, id)) &&
      !(name && leafMatches(word, { kind: "string", text: name }, [NAME_COMPONENT, "text"])));
    for (const component of wanted.length > 0 ? this.components(entity) : []) {
      const { type, isOff } = component;
      const typeName = type.name.toLowerCase();
      wanted = wanted.filter(({ text, path, value }) => !(path
        ? type.toggle && path === typeName && value === (isOff ? "off" : "on")
        : typeName.includes(text) || namesHave(type.fields, text)));
      this.eachLeaf(component, (leaf, trail) => {
        if (wanted.some((word) => leafMatches(word, leaf, trail))) {
          wanted = wanted.filter((word) => !leafMatches(word, leaf, trail));
          facts?.push(`${spellPath(trail)}=${leafText(leaf)}`);
        }
      });
    }
    return wanted.length === 0;
  }

  /** Entities in the order of the tree.
   * @param {(entity: number) => boolean} isOpen @returns {number[]} */
  walk(isOpen) {
    const rows = [];
    const pending = [NONE];
    for (let entity = pending.pop(); entity !== undefined; entity = pending.pop()) {
      if (entity !== NONE) {
        rows.push(entity);
      }
      const children = this.children.get(entity) ?? [];
      for (let index = children.length && (entity === NONE || isOpen(entity)) ? children.length : 0; index-- > 0;) {
        pending.push(children[index]);
      }
    }
    return rows;
  }

  /** @param {number} entity @param {number} key an archetype's index, plus 1 @returns {boolean} */
  isOfArchetype(entity, key) {
    const [, own, , , , extras] = this.data.entities[entity];
    const archetype = this.data.archetypes[key - 1];
    return archetype?.sparse ? (extras || []).some(([type]) => type === archetype.types[0]) : own === key - 1;
  }

  /** @type {Source["rows"]} */
  async rows({ search, archetype, opensAll, toggled }, window, find) {
    const words = searchWords(search);
    const isFiltered = words.length > 0 || archetype !== "";
    /** @type {(entity: number) => boolean} */
    const isOpen = (entity) => opensAll !== toggled.has(this.identity(entity).id);
    const key = JSON.stringify(isFiltered ? [search, archetype] : [opensAll, ...toggled]);
    if (this.listing.key !== key) {
      this.listing = { key, entities: !isFiltered ? this.walk(isOpen) : this.walk(() => true).filter((entity) =>
        (!archetype || this.isOfArchetype(entity, Number(archetype))) && this.matches(entity, words)) };
    }
    const { total, rows } = pageOf(this.listing.entities, window);
    const found = find ? this.listing.entities.indexOf(this.places.get(find) ?? NONE) : NONE;
    return { total, found: found < 0 ? undefined : found, rows: rows.map((entity) => {
      const [parent, , children] = this.data.entities[entity];
      const identity = this.identity(entity);
      /** @type {string[]} */
      const matches = [];
      this.matches(entity, words, matches);
      return {
        ...identity, matches, parent: parent === NONE ? undefined : this.identity(parent),
        components: this.components(entity).map(({ type, isOff }) => (isOff ? `${type.name} (off)` : type.name)),
        change: this.changesById.get(identity.id)?.[0].kind,
        ...(isFiltered ? {} : { depth: this.depths[entity], children, open: children > 0 && isOpen(entity) }),
      };
    }) };
  }

  // ---- The rest of a source ----

  /** @type {Source["entity"]} */
  async entity(id, focus) {
    const entity = this.places.get(id);
    if (entity === undefined) {
      return null;
    }
    const ancestors = [];
    for (let at = this.data.entities[entity][0]; at !== NONE; at = this.data.entities[at][0]) {
      ancestors.push(this.identity(at));
    }
    const children = this.data.entities[entity][2];
    return {
      ...this.identity(entity), ancestors, children, changes: this.changesById.get(id),
      childrenLeftOut: children - (this.children.get(entity)?.length ?? 0),
      components: this.components(entity).map((component) => this.componentNode(component, focus)),
    };
  }

  /** @returns {Map<string, Referrers["referrers"]>} */
  findReferences() {
    /** @type {Map<string, Referrers["referrers"]>} */
    const found = new Map();
    for (let entity = NONE; entity < this.entityCount(); entity++) {
      for (const component of entity === NONE ? this.resourceValues() : this.components(entity)) {
        this.eachLeaf(component, ({ target }, trail) => target && appendTo(found, target.id, {
          ...(entity === NONE ? { id: null, name: null } : this.identity(entity)),
          component: component.type.name, field: spellPath(trail.slice(1)) }));
      }
    }
    return found;
  }

  /** @type {Source["referrers"]} */
  async referrers(id, window) {
    this.references ??= this.findReferences();
    const { total, rows } = pageOf(this.references.get(id) ?? [], window);
    return { total, referrers: rows };
  }

  /** @type {Source["resources"]} */
  async resources(focus) {
    return this.resourceValues().map((resource) => this.componentNode(resource, focus));
  }

  /** @type {Source["archetypes"]} */
  async archetypes(byBytes, window) {
    const all = this.data.archetypes.map(({ count, rowSize, owned, sparse, types }, index) =>
      ({ key: index + 1, count, row_size: rowSize, owned, sparse,
        components: types.map((type) => this.data.types[type].name) }));
    /** @type {(archetype: Archetype) => number} */
    const amount = byBytes ? bytesOf : ({ count }) => count;
    all.sort((first, second) => amount(second) - amount(first));
    return { ...pageOf(all, window), tables: all.filter(({ sparse }) => !sparse).length,
      bytes: all.reduce((sum, archetype) => sum + bytesOf(archetype), 0),
      largest: all.length > 0 ? amount(all[0]) : 0 };
  }

  /** @type {Source["changes"]} */
  async changes({ search, kind }, window) {
    const key = search || kind ? JSON.stringify([search, kind]) : "";
    if (this.foundChanges.key !== key) {
      const words = searchWords(search);
      this.foundChanges = { key, changes: this.allChanges.filter((change) => {
        const line = [change.kind, change.label, change.place, change.before, change.after].join("\n").toLowerCase();
        return (!kind || change.kind === kind) && words.every((word) => namesId(word, change.id ?? "") ||
          line.includes(word.text) || line.includes(word.text.replace(/["\\]/g, "\\$&")));
      }) };
    }
    /** @type {Record<string, number>} */
    const kinds = {};
    for (const change of this.allChanges) {
      kinds[change.kind] = (kinds[change.kind] ?? 0) + 1;
    }
    return { ...pageOf(this.foundChanges.changes, window), kinds };
  }

  /** What the page leaves out.
   * @returns {string[]} */
  notices() {
    const { data, file } = this;
    const found = data.files.filter(({ dropped }) => dropped.length > 0).map(({ name, dropped }) =>
      `${name} is incomplete: the save left out ${dropped.join(", ")}.`);
    if (this.entityCount() < file.entities) {
      found.push(`This page leaves out ${figure(file.entities - this.entityCount())} of ${figure(file.entities)} ` +
        "entities, from the bottom of the tree, and search does not see them. The chart counts them all, " +
        "and “varve inspect” shows them.");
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
    return found.map(printable);
  }
}
