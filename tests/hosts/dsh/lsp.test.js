// Tests query routing with pylsp and DSH's language-server plugins.
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Dsh } from './support/dsh.js'
import {
  assertContains,
  assertNotContains,
  createWorkspace,
  writeFiles,
} from './support/fixtures.js'

function createDshWithPylsp() {
  const dsh = new Dsh('headless')
  const servers = { python: { command: 'pylsp', extensionToLanguage: { '.py': 'python' } } }
  const plugins = ['dsh-lsp', 'dsh-lsp-stdio', 'dsh-tool-lsp'].map((id) => {
    const name = `@deepseek-ai/${id}`
    cpSync(join(process.env.MRW_DSH, 'extra', id), join(dsh.modules, name), { recursive: true })
    return { id, name, config: id === 'dsh-lsp-stdio' ? { servers } : {} }
  })
  dsh.patchProfile([{ insert: plugins }])
  return dsh
}

test('an import resolves within the root that owns the file', async (t) => {
  const { app, lib, other, mrw } = createWorkspace()
  // The module is found only if the server's workspace is the directory that contains it.
  for (const root of [app, lib, other])
    writeFiles(root, {
      'shared.py': `def greet():\n    """Defined in ${root}."""\n`,
      'deep/use.py': 'from shared import greet\ngreet()\n',
    })
  mrw('add', lib)
  const { model } = await createDshWithPylsp().startHeadless(t, app)
  const requestHover = (file_path) =>
    model.callTool('lsp', { operation: 'hover', file_path, line: 2, character: 2 })

  assertContains(await requestHover('deep/use.py'), `Defined in ${app}.`)
  assertContains(await requestHover('../lib/deep/use.py'), `Defined in ${lib}.`)
  assertNotContains(await requestHover(`${other}/deep/use.py`), 'Defined in')
  mrw('remove', lib)
  assertNotContains(await requestHover(`${lib}/deep/use.py`), 'Defined in')
})
