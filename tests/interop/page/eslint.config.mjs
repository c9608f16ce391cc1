import js from "@eslint/js";
import globals from "globals";

// Playwright reads a fixture's needs from its first parameter, which is `{}` where it has none.
const rules = { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] };

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } }, rules },
];
