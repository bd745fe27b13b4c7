import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
    { ignores: ["web/**"], languageOptions: { globals: globals.nodeBuiltin } },
    {
        files: ["web/**", "tests/web/**", "bench/**"],
        languageOptions: { globals: globals.browser },
    },
];
