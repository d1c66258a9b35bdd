import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    {
        languageOptions: {
            globals: { ...globals.browser, Chart: "readonly", CodeMirror: "readonly" },
        },
        rules: {
            curly: "error",
            eqeqeq: "error",
            "no-eval": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
                    property,
                    message: "Stored text must stay text: build elements with h().",
                })),
            ],
        },
    },
];
