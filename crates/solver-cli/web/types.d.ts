// The parts of the schema that the page reads, in protobuf's JSON. 64-bit integers are strings.

interface Entry { id: string; weight?: string; value?: string; amount?: string; items?: string[] }

interface Problem {
  queens?: { n: number; blocked: { row: number; column: number }[] };
  permutations?: { items: string[] };
  combinations?: { items: string[] };
  knapsack?: { items: Entry[] };
  subsetSum?: { entries: Entry[] };
  exactCover?: { options: Entry[] };
  wildcard?: { texts: string[] };
  flatzinc?: { source: string };
  model?: {
    variables: { name: string; integers: string[]; labels: string[] }[];
    rules: { name?: string; require: string }[];
  };
}

interface ModelSolution {
  integers: Record<string, string>;
  labels: Record<string, string>;
  booleans: Record<string, boolean>;
  objective: string;
  brokenRules?: string[];
}

interface Solution {
  queens?: { columns: number[] };
  permutations?: { items: string[] };
  combinations?: { items: string[] };
  knapsack?: { indices: number[]; weight: string; value: string };
  subsetSum?: { indices: number[]; total: string; difference: string };
  exactCover?: { indices: number[] };
  wildcard?: { index: number; captures: string[] };
  flatzinc?: { output: string };
  model?: ModelSolution;
}

interface PackedSolution { numbers?: string[]; texts?: string[] }

interface Legend {
  columns?: { name: string; boolean?: boolean; labelList?: number }[];
  labelLists?: { labels: string[] }[];
}

interface Progress { count: string; fraction?: number; best?: string; bound?: string }

interface SolveResponse {
  solutions?: Solution[];
  packed?: PackedSolution[];
  legend?: Legend;
  cursor: string;
  progress?: Progress;
  outcome?: string;
}

interface TraceNode { depth: number; choice: string; state: string; solution?: Solution }

interface TraceResponse { nodes?: TraceNode[]; outcome?: string }

interface PossibleValue { integer?: string; label?: string; boolean?: boolean; count?: string }

interface ValuesResponse {
  variables: { name: string; values: PossibleValue[] }[];
  verdict: string;
  complete: boolean;
  count: string;
}

interface Status {
  code?: number;
  message: string;
  /** From `/read`: the line of the file that is at fault. */
  line?: number;
  details?: { fieldViolations?: { field: string; description: string }[] }[];
}

/** A solution of any kind, ready to draw. */
interface Found {
  /** Its columns or indices. */
  positions: number[];
  /** Its items, captures or output. */
  words: string[];
  /** Its totals, or its objective and then its broken rules. */
  texts: string[];
  /** A model's variables, each with its value. */
  values: [string, string][];
}

/** The best value and the bound at a moment of a search. */
interface Point { seconds: number; best: number; bound: number }
