import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["wasm", "types"] },
  js.configs.recommended,
  { rules: { "no-unused-vars": ["error", { argsIgnorePattern: "^_" }] } },
  { languageOptions: { globals: globals["shared-node-browser"] } },
  { files: ["checks/*"], languageOptions: { globals: globals.node } },
  { files: ["sample/*"], languageOptions: { globals: globals.browser } },
];
