// Bundles page/ into the C++ that defines what bundle.h declares: node bundle.js OUTPUT.cc

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";

import { buildSync } from "esbuild";

const { outputFiles, metafile } = buildSync({
  entryPoints: ["page/main.tsx"],
  outdir: "unwritten",
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  target: ["chrome111", "firefox115", "safari16.4"],
});
const [script, style] = [".js", ".css"].map(
  (ending) => outputFiles.find((file) => file.path.endsWith(ending)).text,
);

/** Reports travel, so the page carries the licence of each package in it. */
function licences() {
  const folders = Object.values(metafile.outputs)
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, input]) => input.bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const namesByText = new Map();
  for (const folder of new Set(folders.sort())) {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const text = readFileSync(`${folder}/${file}`, "utf8");
    namesByText.set(text, [...(namesByText.get(text) ?? []), folder.split("node_modules/").pop()]);
  }
  return [...namesByText].map(([text, names]) => `${names.join(", ")}:\n\n${text}`).join("\n\n");
}

const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const policy = [
  "default-src 'none'",
  `script-src ${hashOf(script)}`,
  `style-src ${hashOf(style)}`,
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const icon = encodeURIComponent(readFileSync("page/icon.svg", "utf8"));
const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tunectl</title>
<link rel="icon" href="data:image/svg+xml,${icon}">
<style>${style}</style>
</head>
<body>
<noscript>tunectl's dashboard needs JavaScript.</noscript>
<div id="page"></div>
`;
const tail = `<script>${script}</script>
</body>
</html>
<!--
${licences().replaceAll("--", "- -")}
-->
`;

const constant = (name, text) =>
  `constexpr std::string_view ${name} = R"bundled(${text})bundled"sv;`;
writeFileSync(
  argv[2],
  `#include "dashboard/bundle.h"
using std::operator""sv;
namespace tunectl::dashboard {
${constant("kPolicy", policy)}
${constant("kPageHead", head)}
${constant("kPageTail", tail)}
}
`,
);
