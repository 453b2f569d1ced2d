import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { ignores: ['web/**'], languageOptions: { globals: globals.node } },
  {
    files: ['web/**', 'js/*.js', 'examples/browser/**', 'tests/output/html/**'],
    languageOptions: { globals: globals.browser },
  },
];
