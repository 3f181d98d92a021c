// Reads recipes as tunectl prints them; docs/recipes.md has the grammar.

export interface Argument {
  /** Empty where it has none. */
  name: string;
  value: string;
}

export interface Clause {
  /** The statement before the colon, if any. */
  subject: string;
  arguments: Argument[];
}

export interface Step extends Clause {
  text: string;
  name: string;
  /** The step's own subject and arguments are those of the first. */
  clauses: Clause[];
}

/** What stands before the mark, if it is there, and the rest. */
function cut(text: string, mark: string): [string, string] {
  const at = text.indexOf(mark);
  return [text.slice(0, Math.max(at, 0)).trim(), text.slice(at + 1).trim()];
}

function parseClause(text: string): Clause {
  const [subject, list] = cut(text, ":");
  const pairs = list.split(",").map((argument) => cut(argument, "="));
  return { subject, arguments: pairs.map(([name, value]) => ({ name, value })) };
}

export function stepTexts(recipe: string): string[] {
  return recipe
    .replace(/^v1:/, "")
    .split(";")
    .map((text) => text.trim())
    .filter(Boolean);
}

export function parseStep(text: string): Step {
  const [name, inside] = cut(text.replace(/\)$/, ""), "(");
  const clauses = inside.split("|").map(parseClause);
  return { subject: "", arguments: [], ...clauses[0], text, name, clauses };
}

export function positional(clause: Clause): string[] {
  return clause.arguments.filter(({ name }) => !name).map(({ value }) => value);
}

export function option(clause: Clause, wanted: string): string | undefined {
  return clause.arguments.find(({ name }) => name === wanted)?.value;
}
