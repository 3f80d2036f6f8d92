// Run from the top of the repository, which `npm --prefix scripts run lint` does.
import js from "@eslint/js";
import globals from "globals";

const page = ["internal/view/ui/assets/**"];

export default [
  { ignores: ["bin/", "dist/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "smart"],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { ignores: page, languageOptions: { globals: globals.nodeBuiltin } },
  // The dashboard's tests hand functions to the browser.
  { files: [...page, "scripts/ui/**"], languageOptions: { globals: globals.browser } },
];
