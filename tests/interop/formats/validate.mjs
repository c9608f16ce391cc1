// node validate.mjs FILE...: prints, as JSON, each file's errors from the Khronos validator.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { argv, stdout } from "node:process";

/** @typedef {{code: string, message: string, severity: number, pointer?: string}} Issue */
/** @type {{validateBytes(bytes: Uint8Array, options: object): Promise<{issues: {messages: Issue[]}}>}} */
const validator = createRequire(import.meta.url)("gltf-validator");

/** @type {Record<string, Issue[]>} */
const errors = {};
for (const file of argv.slice(2)) {
  const report = await validator.validateBytes(new Uint8Array(await readFile(file)), {
    maxIssues: 0,
    /** @param {string} uri */
    externalResourceFunction: async (uri) => new Uint8Array(await readFile(join(dirname(file), decodeURIComponent(uri)))),
  });
  errors[file] = report.issues.messages.filter((issue) => issue.severity === 0);
}
stdout.write(JSON.stringify(errors));
