// A seeded search for faults in the viewer's formulas. Usage: node formulas.mjs [ROUNDS]
import assert from "node:assert/strict";
import { parseFormula } from "../../viewer/src/formula.js";

let seed = 1;
const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
const pick = (choices) => choices[below(choices.length)];

const metrics = new Map([["time", 2], ["sde:::a.b", -3], ["a (b)", 0.5], ["constructor", 7]]);
const operators = [
  ["+", 1, (a, b) => a + b],
  ["-", 1, (a, b) => a - b],
  ["*", 2, (a, b) => a * b],
  ["/", 2, (a, b) => a / b],
  ["^", 4, (a, b) => a ** b],
];
const [NEGATION, ATOM] = [3, 5];
const operand = (term, least) => (term.rank < least || !below(8) ? `(${term.text})` : term.text);

/** A formula with only the brackets that it needs and a few more, and its value. */
function randomTerm(depth) {
  const kind = below(depth ? 7 : 2);
  if (kind === 0) {
    const [text, value] = pick([["0", 0], ["1.", 1], [".25", 0.25], ["3e2", 300], ["2E-1", 0.2]]);
    return { text, value, rank: ATOM };
  }
  if (kind === 1) {
    const [name, value] = pick([...metrics]);
    return { text: name.includes(" ") ? `"${name}"` : name, value, rank: ATOM };
  }
  const [a, b] = [randomTerm(depth - 1), randomTerm(depth - 1)];
  if (kind === 2) return { text: `-${operand(a, NEGATION)}`, value: -a.value, rank: NEGATION };
  if (kind === 3) {
    const name = pick(["min", "max", "abs", "sqrt", "log"]);
    const terms = name[0] === "m" ? [a, b] : [a];
    const value = Math[name](...terms.map((term) => term.value));
    return { text: `${name}(${terms.map((term) => term.text)})`, value, rank: ATOM };
  }
  const [sign, rank, apply] = pick(operators);
  const [left, right] = sign === "^" ? [ATOM, NEGATION] : [rank, rank + 1];
  const text = [operand(a, left), sign, operand(b, right)].join(pick(["", " ", "\u00a0"]));
  return { text, value: apply(a.value, b.value), rank };
}

function valueOf(text) {
  const { names, evaluate } = parseFormula(text);
  return evaluate(names.map((name) => metrics.get(name) ?? 1));
}

/** Any text gives a number, or a sentence of the parser's own. */
function survive(text) {
  let value = 0;
  try {
    value = valueOf(text);
  } catch (error) {
    assert.equal(error.constructor, Error, text.slice(0, 80));
  }
  assert.equal(typeof value, "number", text);
}

const rubbish = [...'()+-*/^,."e1 \n\0\\é\ud800', "__proto__(", "toString(", "min(", "1e999"];
for (let round = Number(process.argv[2] ?? 2000); round > 0; round--) {
  const { text, value } = randomTerm(below(6));
  assert.equal(valueOf(text), value, text);
  const at = below(text.length);
  survive(text.slice(0, at) + pick(rubbish) + text.slice(at + below(3)));
}
for (const piece of ["(", "-", "1+", "2^", "abs("]) {
  for (const count of [499, 999, 30000]) survive(`${piece.repeat(count)}1`);
}
