// Writes the pages, index.html and live.html, with their scripts and styles, and the licences of the libraries in them.
//
//   node bundle.mjs OUT_DIR [PROTO_DIR]
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const [out, ...proto] = process.argv.slice(2);
if (out === undefined) throw new Error("usage: node bundle.mjs OUT_DIR [PROTO_DIR]");

execFileSync(process.execPath, [join(here, "generate.mjs"), ...proto], { stdio: "inherit" });
const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: { page: "src/main.tsx", live: "src/live/main.ts" },
  splitting: true,
  outdir: resolve(out),
  bundle: true,
  minify: true,
  metafile: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
cpSync(join(here, "static"), out, { recursive: true });

const packageOf = (/** @type {string} */ file) => /^node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [];
const notices = [...new Set(Object.keys(metafile.inputs).flatMap(packageOf))].sort().map((folder) => {
  const read = (/** @type {string} */ file) => readFileSync(join(here, folder, file), "utf8");
  /** @type {unknown} */
  const manifest = JSON.parse(read("package.json"));
  const { name, version, license } = /** @type {{ name: string, version: string, license: string }} */ (
    manifest
  );
  const texts = readdirSync(join(here, folder)).filter((file) => /^licen[cs]e/i.test(file));
  return [`${name} ${version}: ${license}`, ...texts.map(read)].join("\n\n");
});
writeFileSync(join(out, "licences.txt"), notices.join("\n\n----\n\n"));
