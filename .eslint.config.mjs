// .ci/checks/javascript runs ESLint with this file, in a directory that has the two imported packages.
import js from '@eslint/js'
import globals from 'globals'

const panel = 'src/hosts/dsh/panel/**'

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { ignores: [panel], languageOptions: { globals: globals.node } },
  { files: [panel], languageOptions: { globals: globals.browser } },
]
