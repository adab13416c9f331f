// The data that `page_data.py` writes and the state of a report, for the type checker alone.
// Splits, features and files refer to each other by position.

/** `fragment.html` defines these two. */
declare const ELEMENT: string;
declare const STYLES: string;

type View = import("./view.js").View;
type Level = "error" | "warning" | "info" | "ok";
/** A position among a chart's bins, or "missing" or "NaN". */
type Bin = any;
/** A label, and then a text for each split. */
type Figures = string[][];

interface PageData {
  title: string;
  source: string;
  /** Where relative paths start. It is empty if there are none. */
  folder: string;
  verdict: { level: Level; text: string; left_out: string; checked: string };
  facts: [string, string][];
  seed: string;
  preview: boolean;
  origin: string;
  produced_by: string;
  notes: string[];
  channel: string | null;
  code: string | null;
  spans: string[];
  splits: { name: string; records: number | null; detail: string }[];
  files: DataFile[];
  features: Feature[];
  rows: Row[];
  findings: Finding[];
  checks: { code: string; status: string; about: string; reason: string }[];
  faults: Fault[];
  groups: { about: string; names: string[]; records: number[]; features: Feature[] } | null;
  transform?: {
    about: string;
    unused: string;
    note: string;
    features: Feature[];
    derivations: { sources: number[]; steps: string[] }[];
    /** `view.js` makes each into a Row. */
    rows: any[];
  };
}

interface DataFile {
  name: string;
  short: string;
  literal: string;
  address?: string;
}

interface Fault {
  file: number;
  index: number | null;
  offset: number | null;
  line: number | null;
  kind: string;
  message: string;
}

interface Chart {
  measure: string;
  of_values?: boolean;
  categories?: string[];
  edges?: number[];
  whole?: boolean;
}

interface Feature {
  name: string;
  kind?: string;
  role?: string;
  type?: string;
  trouble?: number;
  label?: boolean;
  list?: boolean;
  sequence?: boolean;
  layout?: string;
  drawn?: number[];
  figures?: Figures;
  headline?: Figures;
  text_figures?: Record<string, Figures>;
  missing?: number[];
  nan?: number[];
  values?: number[];
  images?: number[];
  classes?: [string, number[]][];
  chart?: Chart;
  bars?: (number[] | null)[];
  approximate?: number[];
  text?: {
    top: [string, number][];
    total: number;
    approximate: boolean;
    coverage: [number, number][];
    approximate_coverage: boolean;
  }[];
  // The scripts add the rest.
  id: any;
  findings?: Finding[];
  labels?: any;
  isRaw?: boolean;
  steps?: string[];
  sources?: Feature[];
}

interface Row {
  split: number;
  file: number;
  index: number;
  offset: number | null;
  line: number | null;
  size: number;
  reason: string;
  outline: string | null;
  cells: Record<number, Cell>;
  remark?: string;
  after?: Record<number, Cell | null>;
  extremes?: [number, string][];
  // The scripts add the rest.
  findings?: Finding[];
  searchText?: string;
  raw?: Row;
  isRaw?: boolean;
}

/** `results/rows.py` explains the fields of these three. */
interface Cell {
  values: string[];
  bins: number[];
  count?: number;
  kind?: string;
  sizes?: Record<number, number>;
  binary?: number[];
  non_finite?: Record<number, string>;
  steps?: number[];
  step_count?: number;
  tokens?: string[];
  token_count?: number;
  tags?: string[];
  text?: string;
  names?: string[];
  pictures?: Picture[];
  clips?: Clip[];
}

interface Picture {
  uri?: string;
  width?: number;
  height?: number;
  label?: string;
  name?: string;
  boxes?: [number, number, number, number, string | null][];
  undrawn_labels?: string[];
  bad_boxes?: number[];
  box_fault?: string;
  mask?: string;
  legend?: [string, string][];
  channels?: string[];
  note?: string;
  error?: string;
}

interface Clip {
  seconds: number;
  rate: number;
  channels: number;
  peaks: number[];
  uri: string;
  note: string | null;
  error: string | null;
}

interface Finding {
  code: string;
  severity: Level;
  split: string | null;
  blamed: [number, number] | null;
  is_damage: boolean;
  approximate: boolean;
  message: string;
  known: boolean;
  trends: Trend[];
  features: number[];
  /** Each is a file, an index, an offset and a line. */
  records: [number, number, number | null, number | null][];
  pairs: [number, number][][];
  remedy: string;
  clean: string | null;
  python: string | null;
  cases: number;
  details: [string | null, string][];
  // The scripts add the rest.
  rows: Row[];
  traced: Row[];
  originals: Set<Row>;
}

interface Trend {
  feature: string | null;
  title: string;
  unit: string;
  values: (number | null)[];
  low: (number | null)[];
  high: (number | null)[];
  changed: number[];
}

/** What `exploring/session.py` sends, added up over the messages of one query. */
interface Answer {
  rows?: Row[] | null;
  first?: number;
  count?: number;
  page_size?: number;
  is_filtered?: boolean;
  code?: string;
  error?: string;
  note?: string;
  bars?: Record<number, number[]>;
  gaps?: Record<number, number[]>;
}

interface State {
  tab: string | null;
  split: number | null;
  sort: { feature: Feature; direction: string } | null;
  open: { row: Row; rows: Row[]; feature?: Feature } | null;
  feature: Feature | null;
  query: string;
  where: string;
  bins: Map<Feature, Bin>;
  finding: Finding | null;
  label: { feature: Feature; text: string } | null;
  token: { feature: Feature; text: string } | null;
  faulty: Feature | null;
  /** While a kernel is `live`, its `answer` has the rows, unless `twins` are being compared. */
  live: boolean;
  answer: Answer | null;
  twins: boolean;
  page: number;
  progress: { share?: number; count?: number; silent?: boolean; stopped?: boolean } | null;
}
