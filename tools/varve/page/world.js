// The data that view.c writes. Entities go by their place in `entities`, which is breadth first.

/**
 * @typedef {string | number} Field its text, or the entity that it refers to
 * @typedef {[parent: number, archetype: number, children: number, id: string | number, name: string,
 *            ...rest: (Field | Extra)[]]} Entity with the fields of its archetype's components but the name, and
 *            then its extras
 * @typedef {[type: number, isOff: boolean, ...fields: Field[]]} Extra a sparse component with its fields, or one of
 *            the archetype's that is off
 * @typedef {[kind: string, entity: number, path: string, place: string, before: string, after: string]} Change
 * @typedef {{name: string, fields: string[]}} Type
 * @typedef {{type: Type, fields: Field[], isOff?: boolean}} Component
 * @typedef {{name: string, format: string, bytes: number, entities: number, handles: boolean,
 *            dropped: string[]}} SourceFile
 * @typedef {{matchedBy: string, changes: Change[], count: number}} Comparison
 * @typedef {object} Data
 * @property {SourceFile[]} files the rest is about the last of these
 * @property {Type[]} types
 * @property {[type: number, ...fields: Field[]][]} resources
 * @property {{count: number, rowSize: number, types: number[]}[]} archetypes
 * @property {Entity[]} entities
 * @property {Comparison} [comparison]
 * @property {number} cutValues
 * @property {number} longestValue
 */

const NONE = -1;

class World {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.file = data.files[data.files.length - 1];
    this.count = data.entities.length;
    this.shownTypes = data.archetypes.map((archetype) =>
      archetype.types.map((type) => data.types[type]).filter((type) => type.name !== "varve.Name"));
    /** @type {Map<number, number[]>} by parent */
    this.children = new Map();
    this.depths = new Uint32Array(this.count);
    data.entities.forEach(([parent], entity) => {
      appendTo(this.children, parent, entity);
      this.depths[entity] = parent === NONE ? 0 : this.depths[parent] + 1;
    });
    /** @type {Map<number, Change[]>} by entity */
    this.changes = new Map();
    for (const change of data.comparison?.changes ?? []) {
      appendTo(this.changes, change[1], change);
    }
    /** @type {string[]} by entity, each made when it is first needed */
    this.searchTexts = new Array(this.count);
  }

  /** @param {number} entity @returns {number} */
  parent(entity) {
    return this.data.entities[entity][0];
  }

  /** @param {number} entity @returns {string} */
  label(entity) {
    const [, , , id, name] = this.data.entities[entity];
    return name || `#${id}`;
  }

  /** The nearest ancestors, from the top down.
   * @param {number} entity @returns {number[]} */
  ancestors(entity) {
    const found = [];
    for (let at = this.parent(entity); at !== NONE && found.length < 12; at = this.parent(at)) {
      found.unshift(at);
    }
    return found;
  }

  /** @param {number} entity @returns {Component[]} */
  components(entity) {
    const row = this.data.entities[entity];
    let end = 5;
    /** @type {Component[]} */
    const components = this.shownTypes[row[1]].map((type) => {
      end += type.fields.length;
      return { type, fields: /** @type {Field[]} */ (row.slice(end - type.fields.length, end)) };
    });
    for (const [index, isOff, ...fields] of /** @type {Extra[]} */ (row.slice(end))) {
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

  /** @param {Field} field @returns {string} */
  fieldText(field) {
    if (typeof field === "string") {
      return field;
    }
    return field < this.count ? `@${this.label(field)}` : "an entity that this page leaves out";
  }

  /** "Health.points=20" for each field, the name of each tag, and "Shield=off" for each component that is off.
   * @param {number} entity @returns {string[]} */
  facts(entity) {
    const facts = [];
    for (const { type, fields, isOff } of this.components(entity)) {
      if (isOff || fields.length === 0) {
        facts.push(isOff ? `${type.name}=off` : type.name);
      }
      fields.forEach((field, index) => {
        const text = this.fieldText(field);
        const isQuoted = text.startsWith('"') && text.endsWith('"');
        facts.push(`${type.name}.${type.fields[index]}=${isQuoted ? text.slice(1, -1) : text}`);
      });
    }
    return facts;
  }

  /** @param {number} entity @returns {string} */
  searchText(entity) {
    this.searchTexts[entity] ??= [this.label(entity), this.facts(entity).join("\n"), ""].join("\n").toLowerCase();
    return this.searchTexts[entity];
  }

  /** Prepares for the first search, in slices that keep the page responsive.
   * @param {number} first @returns {void} */
  prepareSearch(first) {
    const end = Math.min(this.count, first + 4000);
    for (let entity = first; entity < end; entity++) {
      this.searchText(entity);
    }
    if (end < this.count) {
      setTimeout(() => this.prepareSearch(end));
    }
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
      const children = entity === NONE || isOpen(entity) ? this.children.get(entity) ?? [] : [];
      for (let index = children.length - 1; index >= 0; index--) {
        pending.push(children[index]);
      }
    }
    return rows;
  }
}

/** @param {Component} component @returns {string} */
function componentTitle({ type, isOff }) {
  return isOff ? `${type.name} (off)` : type.name;
}

/** @template Key, Item @param {Map<Key, Item[]>} lists @param {Key} key @param {Item} item @returns {void} */
function appendTo(lists, key, item) {
  const list = lists.get(key);
  if (list) {
    list.push(item);
  } else {
    lists.set(key, [item]);
  }
}
