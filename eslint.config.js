import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { ignores: ['web/**'], languageOptions: { globals: globals.node } },
  {
    files: ['web/**', 'js/*.js', 'js/browser/**', 'examples/browser/**', 'tests/output/html/**'],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ['tests/programs/browser/**'],
    languageOptions: { globals: { ...globals.browser, ...globals.audioWorklet } },
  },
];
