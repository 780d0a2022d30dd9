// What the panels ask of a source: a file's data in the page (file.js), or a running world (live.js). The shapes
// are those of the JSON API. An id is a handle such as "42v3", or a number in a file without handles.

interface Identity { id: string; name: string | null }

/** A component, a field or an item. */
interface ValueNode {
  kind: string;
  name?: string;
  description?: string;
  text?: string;
  cut?: boolean;
  target?: Identity & { dead?: boolean };
  parts?: ValueNode[];
  count?: number;
  first?: number;
  min?: number | null;
  max?: number | null;
  unit?: string;
  bits?: string;
  bit_flags?: boolean;
  choices?: { name: string; bits: string }[];
}

interface ComponentNode extends ValueNode { name: string; toggle?: boolean; off?: boolean; local?: boolean }

/** A field of the chosen entity, or of a resource. */
interface FieldAddress { component: string; field: string }

interface Stretch { first: number; count: number }
interface Page<Row> { total: number; rows: Row[]; found?: number; complete?: boolean }

interface RowFilter { search: string; query: string; archetype: string; opensAll: boolean; toggled: Set<string> }

interface EntityRow extends Identity {
  parent?: Identity;
  depth?: number;
  children?: number;
  open?: boolean;
  components: string[];
  matches?: string[];
  change?: string;
}

interface EntityDetails extends Identity {
  children: number;
  childrenLeftOut?: number;
  ancestors: Identity[];
  components: ComponentNode[];
  locals?: ComponentNode[];
  changes?: Change[];
}

interface Referrers {
  total: number;
  complete?: boolean;
  referrers: ({ id: string | null; name: string | null } & FieldAddress)[];
}

interface Archetype {
  key?: number;
  sparse?: boolean;
  components: string[];
  count: number;
  row_size: number;
  owned: number;
}

interface Archetypes extends Page<Archetype> {
  tables: number;
  bytes: number;
  largest: number;
  memory?: Record<string, number>;
}

interface Change { kind: string; id: string | null; label: string; place: string; before: string; after: string }
interface ChangeFilter { search: string; kind: string }
interface Changes extends Page<Change> { kinds: Record<string, number> }

interface Source {
  rows(filter: RowFilter, window: Stretch, find?: string): Promise<Page<EntityRow> & { absent?: string[] }>;
  /** Null if it is not there. `focus` chooses the page that a long list shows. */
  entity(id: string, focus?: FieldAddress): Promise<EntityDetails | null>;
  referrers(id: string, window: Stretch): Promise<Referrers>;
  resources(focus?: FieldAddress): Promise<ComponentNode[]>;
  /** By falling count, or bytes. */
  archetypes(byBytes: boolean, window: Stretch): Promise<Archetypes>;
  changes(filter: ChangeFilter, window: Stretch): Promise<Changes>;
  entityCount(): number;
}

interface LiveState {
  title: string;
  moment: number;
  entities: number;
  editable: boolean;
  in_play: boolean;
  paused: boolean;
  undo: string | null;
  redo: string | null;
  timeline?: { oldest: number; newest: number; present: number; count: number };
  frame?: number;
  previous?: number;
  next?: number;
}

interface Timed { name: string; seconds: number; most_seconds: number }

interface SystemInfo extends Timed {
  phase: string;
  stage: number;
  wave: number;
  fixed?: boolean;
  local?: boolean;
  exclusive?: boolean;
  off?: boolean;
  done?: boolean;
  reads: string[];
  writes: string[];
  receives: string[];
  sends: string[];
}

type Point = [frame: number, value: number | null];

interface Panel { draw(): Promise<void> }
