// Usage: node vendor.js [--check]
// Writes inst/report/d3.min.js from the versions in the lock file, with each one's licence at its
// head, or checks that it is what would be written.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = join(here, "../inst/report/d3.min.js");

const { outputFiles, metafile } = buildSync({
  absWorkingDir: here,
  entryPoints: ["d3.js"],
  globalName: "d3",
  outfile: "d3.min.js",
  bundle: true,
  minify: true,
  lineLimit: 500,
  legalComments: "none",
  write: false,
  metafile: true,
});

const used = Object.entries(metafile.outputs["d3.min.js"].inputs)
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

if (!process.argv.includes("--check")) {
  writeFileSync(target, bundle);
} else if (readFileSync(target, "utf8") !== bundle) {
  console.error(
    "inst/report/d3.min.js does not follow from the lock file. Run: node viewer/vendor.js",
  );
  process.exit(1);
}
