// Both forms of a solution on the wire become one, which is ready to draw.

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** @type {Found} */
const NOTHING = { positions: [], words: [], texts: [], values: [] };

/**
 * @param {PackedSolution} packed
 * @param {Problem} problem
 * @param {Legend} legend
 * @returns {Found}
 */
export function fromPacked({ numbers = [], texts = [] }, problem, { columns = [], labelLists = [] }) {
  const multiset = problem.permutations || problem.combinations;
  if (multiset) return { ...NOTHING, words: numbers.map((number) => multiset.items[Number(number)]) };
  if (!problem.model) return { ...NOTHING, positions: numbers.map(Number), texts };
  /** @type {[string, string][]} */
  const values = columns.map(({ name, boolean, labelList }, position) => {
    const number = numbers[position];
    if (labelList !== undefined) return [name, labelLists[labelList].labels[Number(number)]];
    return [name, boolean ? String(number === "1") : number];
  });
  return { ...NOTHING, values, texts };
}

/**
 * @param {Solution} solution
 * @returns {Found}
 */
export function fromNamed(solution) {
  const { queens, knapsack, subsetSum, exactCover, wildcard, flatzinc, model } = solution;
  const multiset = solution.permutations || solution.combinations;
  if (multiset) return { ...NOTHING, words: multiset.items };
  if (queens) return { ...NOTHING, positions: queens.columns };
  if (knapsack) return { ...NOTHING, positions: knapsack.indices, texts: [knapsack.weight, knapsack.value] };
  if (subsetSum) return { ...NOTHING, positions: subsetSum.indices, texts: [subsetSum.total] };
  if (exactCover) return { ...NOTHING, positions: exactCover.indices };
  if (wildcard) return { ...NOTHING, positions: [wildcard.index], words: wildcard.captures };
  if (flatzinc) return { ...NOTHING, words: [flatzinc.output] };
  if (!model) return NOTHING;
  const entries = [model.integers, model.labels, model.booleans].flatMap((map) => Object.entries(map));
  /** @type {[string, string][]} */
  const values = entries.map(([name, value]) => [name, String(value)]);
  const texts = model.objective ? [model.objective, ...(model.brokenRules || [])] : [];
  return { ...NOTHING, values: values.sort(([a], [b]) => byName(a, b)), texts };
}
