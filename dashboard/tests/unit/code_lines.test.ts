import { expect, test } from "@playwright/test";

import { compareFiles, type Line } from "../../page/model/code_lines";

const compare = (left: string, right: string) =>
  compareFiles(Buffer.from(left), Buffer.from(right));
const textOf = ({ tokens }: Line) => tokens.map(({ text }) => text).join("");

test("lines keep their text, whatever their endings, and say where they differ", () => {
  const [left, right] = compare(
    "\ufeff/* a\r\n b */\r\nint x;\r\n",
    "/* a\n b */\nint y = 1;\n\nint x;",
  );
  expect(left.map(textOf)).toEqual(["/* a", " b */", "int x;"]);
  expect(left.map(({ differs }) => differs)).toEqual([false, false, false]);
  expect(right.filter(({ differs }) => differs).map(textOf)).toEqual(["int y = 1;", ""]);
  expect(right[1].tokens).toEqual([{ text: " b */", classes: "tok-comment" }]);
});

test("in a long file, what matters is the start and what is near a difference", () => {
  const lines = Array.from({ length: 1000 }, (_, at) => `int v${at};`);
  const tuned = [...lines.slice(0, 500), "int added;", ...lines.slice(500)];
  for (const side of compare(lines.join("\n"), tuned.join("\n"))) {
    expect([0, 250, 499, 501, 999].map((at) => side[at].matters)).toEqual([
      true,
      false,
      true,
      true,
      false,
    ]);
  }
});
