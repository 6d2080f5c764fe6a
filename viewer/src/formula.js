// Formulas over metrics, such as: 100 * mpi_latesender / time

/** @typedef {(operands: number[]) => number} Term */

/** @type {Record<string, (a: number, b: number) => number>} */
const operators = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

/** Each with its least and most arguments.
 * @type {Map<string, [(...values: number[]) => number, number, number]>} */
const functions = new Map([
  ["min", [Math.min, 2, Infinity]],
  ["max", [Math.max, 2, Infinity]],
  ["abs", [Math.abs, 1, 1]],
  ["sqrt", [Math.sqrt, 1, 1]],
  ["log", [Math.log, 1, 1]],
]);

// Parsing and evaluating both recurse.
const MOST_TOKENS = 1000;

const token = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[a-z_][\w:.]*|"[^"]*"|\S/gi;

/** Throws an Error that says what is wrong. `evaluate` takes a value for each of `names`.
 * @param {string} text @returns {{names: string[], evaluate: Term, keepsUnit: boolean}} */
export function parseFormula(text) {
  /** @type {string[]} */
  const tokens = text.match(token) ?? [];
  if (tokens.length > MOST_TOKENS) throw new Error("This formula is too long.");
  /** @type {string[]} */
  const names = [];
  let at = 0;

  /** @param {string} wanted */
  const refuse = (wanted) =>
    new Error(`Expected ${wanted} ${at < tokens.length ? `at “${tokens[at]}”` : "at the end"}.`);

  /** @param {string} symbol */
  const takes = (symbol) => tokens[at] === symbol && ++at > 0;

  /** @param {string[]} symbols @param {() => Term} operand */
  function chain(symbols, operand) {
    let term = operand();
    while (symbols.includes(tokens[at])) {
      const [left, apply, right] = [term, operators[tokens[at++]], operand()];
      term = (values) => apply(left(values), right(values));
    }
    return term;
  }

  /** @returns {Term} */
  const sum = () => chain(["+", "-"], () => chain(["*", "/"], power));

  /** @returns {Term} */
  function power() {
    if (takes("-")) {
      const negated = power();
      return (values) => -negated(values);
    }
    const base = atom();
    if (!takes("^")) return base;
    const exponent = power();
    return (values) => base(values) ** exponent(values);
  }

  /** @param {string} name @returns {Term} */
  function call(name) {
    const known = functions.get(name);
    if (!known) throw new Error(`There is no function “${name}”.`);
    const [apply, least, most] = known;
    const terms = [sum()];
    while (terms.length < most && takes(",")) terms.push(sum());
    if (terms.length < least) throw refuse("“,”");
    if (!takes(")")) throw refuse("“)”");
    return (values) => apply(...terms.map((term) => term(values)));
  }

  /** @returns {Term} */
  function atom() {
    if (takes("(")) {
      const inner = sum();
      if (!takes(")")) throw refuse("“)”");
      return inner;
    }
    const word = tokens[at] ?? "";
    if (!/^(\.?\d|[a-z_]|".)/i.test(word)) throw refuse("a metric or a number");
    at++;
    if (/^[.\d]/.test(word)) return () => Number(word);
    if (takes("(")) return call(word);
    const index = names.push(word.replaceAll('"', "")) - 1;
    return (values) => values[index];
  }

  const evaluate = sum();
  if (at < tokens.length) throw refuse("an operator");
  const changesUnit = (/** @type {string} */ word, /** @type {number} */ i) =>
    /^[*/^]$/.test(word) || (/^(sqrt|log)$/.test(word) && tokens[i + 1] === "(");
  return { names, evaluate, keepsUnit: !tokens.some(changesUnit) };
}
