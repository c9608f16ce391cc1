// Writes the page: index.html, icon.svg, page.js and page.css.
//
//   node bundle.mjs OUT_DIR [PROTO_DIR]
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const [out, ...proto] = process.argv.slice(2);
if (out === undefined) throw new Error("usage: node bundle.mjs OUT_DIR [PROTO_DIR]");

execFileSync(process.execPath, [join(here, "generate.mjs"), ...proto], { stdio: "inherit" });
await build({
  absWorkingDir: here,
  entryPoints: { page: "src/main.tsx" },
  outdir: resolve(out),
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
});
cpSync(join(here, "static"), out, { recursive: true });
