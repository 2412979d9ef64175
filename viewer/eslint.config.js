// Paths are from the repository's root, where viewer/check runs ESLint.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      // Names from a file must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  { languageOptions: { globals: globals.browser } },
  { ignores: ["viewer/src/**"], languageOptions: { globals: globals.node } },
];
