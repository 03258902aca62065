// Tests that a write through the fence has the same result as one through DSH's own provider.
import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { test } from 'node:test'
import { bundleContext, stockContext } from './support/providers.js'
import { createWorkspace, writeFiles } from './support/fixtures.js'

const { app, lib, mrw } = createWorkspace()
mrw('add', lib)
const policy = { mode: 'workspace-write', workspaceRoot: app }
const file = `${app}/file`

async function runOperation({ fs }, content, [method, argument, expected, signal]) {
  rmSync(file, { force: true })
  if (content !== undefined) writeFiles(app, { file: content })
  const target = await fs.resolve(file)
  const outcome = await fs[method](target, argument, expected, signal, policy).then(
    async (result) => ({ ...result, version: result.version === (await fs.stat(target)).version }),
    ({ code }) => code,
  )
  return { outcome, disk: existsSync(file) && readFileSync(file) }
}

const createEdit = (oldString, replaceAll) => ({ oldString, newString: '$&\n', replaceAll })
const CALLS = {
  'a write': ['writeText', 'new\r\n'],
  'a write that may only create': ['writeText', 'new', { kind: 'createIfAbsent' }],
  'a stale write': ['writeText', 'new', { kind: 'replaceIfVersion', version: '1:2:3:4:5' }],
  'an aborted write': ['writeText', 'new', undefined, AbortSignal.abort()],
  'an edit': ['editText', createEdit('a\nb')],
  'an edit of two occurrences': ['editText', createEdit('b')],
  'an edit of all occurrences': ['editText', createEdit('b', true)],
  'a stale edit': ['editText', createEdit('a'), { version: '1:2:3:4:5' }],
}

async function assertSameOutcome(content, call) {
  assert.deepEqual(
    await runOperation(bundleContext, content, call),
    await runOperation(stockContext, content, call),
  )
}

for (const [name, call] of Object.entries(CALLS))
  test(`${name} has DSH's outcome`, async () => {
    const long = `a\nb\n${'文\n'.repeat(200_000)}`
    for (const content of [undefined, '', 'a\nb\nb\n', 'a\r\nb\r\nb\r\n', long])
      await assertSameOutcome(content, call)
  })

test('a file that is not text is replaced with no diff, and a binary one is not edited', async () => {
  await assertSameOutcome(Buffer.from([0xe9]), CALLS['a write'])
  for (const name of ['a write', 'an edit']) await assertSameOutcome('a\nb\0', CALLS[name])
})
