import js from '@eslint/js';
import globals from 'globals';

const shellNames = 'Clutter Gio GLib Keyboard Main Meta Service Shell St global imports'.split(' ');

export default [
  // The Node SDK has a configuration of its own, and what is vendored is kept as it came.
  { ignores: ['target/', 'proto/sdk/', 'control-web/console/vendor/'] },
  js.configs.recommended,
  { files: ['control-web/console/**'], languageOptions: { globals: globals.browser } },
  // `foreclick setup` joins one head to the service, so each uses the other's names.
  {
    files: ['packaging/gnome-extension/*'],
    languageOptions: { globals: Object.fromEntries(shellNames.map((name) => [name, 'readonly'])) },
    rules: { 'no-redeclare': 'off', 'no-unused-vars': ['error', { varsIgnorePattern: '^([A-Z]|init$)' }] },
  },
  {
    files: ['packaging/kwin-script.js'],
    languageOptions: { sourceType: 'script' },
  },
  { files: ['tests/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
