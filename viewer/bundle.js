// Usage: node bundle.js [--check]
// Writes inst/report/page.min.js, the page's one script, or checks that it is up to date. It holds
// the modules of src/ and the libraries that they import, whose licences are at its head. It is
// kept in the repository because those who install the R package have no Node.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = join(here, "../inst/report/page.min.js");

const { outputFiles, metafile } = buildSync({
  absWorkingDir: here,
  entryPoints: ["src/main.js"],
  format: "esm",
  target: "es2022",
  outfile: "page.min.js",
  bundle: true,
  minify: true,
  lineLimit: 500,
  legalComments: "none",
  write: false,
  metafile: true,
});

const used = Object.entries(metafile.outputs["page.min.js"].inputs)
  .filter(([path, { bytesInOutput }]) => path.startsWith("node_modules/") && bytesInOutput > 0)
  .map(([path]) => path.split("/")[1]);

/** @type {Map<string, string[]>} The packages under each licence text. */
const licences = new Map();
for (const name of [...new Set(used)].sort()) {
  const read = (/** @type {string} */ file) =>
    readFileSync(join(here, "node_modules", name, file), "utf8");
  const text = read("LICENSE").trim();
  licences.set(text, [
    ...(licences.get(text) ?? []),
    `${name} ${JSON.parse(read("package.json")).version}`,
  ]);
}
const credits = [...licences].map(([text, names]) => `${names.join(", ")}\n\n${text}`);
const bundle = `/*!\n${credits.join("\n\n----\n\n")}\n*/\n${outputFiles[0].text}`;

// R puts the bundle into a script element as it is, and either of these could end that early.
if (/<\/script|<!--/i.test(bundle)) throw new Error("The bundle cannot stand in an HTML page.");

if (!process.argv.includes("--check")) {
  writeFileSync(target, bundle);
} else if (readFileSync(target, "utf8") !== bundle) {
  console.error("inst/report/page.min.js is out of date. Run: node viewer/bundle.js");
  process.exit(1);
}
