// Writes the proto's TypeScript to src/gen.
//
//   node generate.mjs [PROTO_DIR]
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const proto = resolve(process.argv[2] ?? join(here, "../proto"));

// Both tools are started through Node, since Windows cannot run npm's shims directly.
const plugin = [process.execPath, join(here, "node_modules/@bufbuild/protoc-gen-es/bin/protoc-gen-es")];
const template = { version: "v2", plugins: [{ local: plugin, out: "src/gen", opt: "target=ts" }] };
const buf = join(here, "node_modules/@bufbuild/buf/bin/buf");
execFileSync(process.execPath, [buf, "generate", proto, "--template", JSON.stringify(template)], {
  cwd: here,
  stdio: "inherit",
});
