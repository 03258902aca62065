// Tests the addon directly, including invalid arguments that the bundle never passes.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import { readTextFile, createWorkspace } from './support/fixtures.js'

const { baseDirectory, app, other } = createWorkspace()
const stage = join(process.env.MRW_BUILD, 'stage')
execFileSync('tar', ['xzf', join(stage, 'share/mrw/mrw-dsh.tgz')], { cwd: baseDirectory })
const addon = createRequire(import.meta.url)(join(baseDirectory, 'package/mrw.node'))
const openWorkspace = (primary) => addon.open(primary, join(stage, 'bin/mrw'))
const handle = openWorkspace(app)
const caller = ['workspace-write', null]

test('a wrong handle, count or type is a usage error', () => {
  for (const args of [
    [],
    [{}, [...caller, app]],
    [handle, 'no list'],
    [handle, caller],
    [handle, [...caller, app, 'one more']],
    [handle, [...caller, null]],
    [handle, [null, null, app]],
  ])
    assert.throws(() => addon.check(...args), { code: 'usage' })
  assert.throws(() => openWorkspace(), { code: 'usage' })
  assert.throws(() => openWorkspace(join(baseDirectory, 'absent')), { code: 'missing' })
})

test('a path that contains NUL is rejected', () => {
  assert.throws(() => addon.check(handle, [...caller, `${app}/a\0/../../other/a`]), {
    code: 'usage',
  })
})

test('an unknown mode, flag or options argument is a usage error', async () => {
  const file = `${app}/options`
  await addon.write(handle, [...caller, file, null, 'create-only', 'old'])
  for (const call of [
    () => addon.check(handle, ['later-mode', null, file]),
    () => addon.confine(handle, ['Read-Only', null, 'true']),
    () => addon.write(handle, [...caller, file, null, 'append', 'new']),
    () => addon.edit(handle, [...caller, file, null, 'create-only', 'old', 'new']),
    () => addon.write(handle, [...caller, file, null, null, 'new'], { dryRun: true }),
    () => addon.open(app, join(stage, 'bin/mrw'), { stateDir: baseDirectory }),
  ])
    assert.throws(call, { code: 'usage' })
  await assert.rejects(addon.request(handle, ['scope', '{"all":true}']), { code: 'usage' })
  assert.equal(readTextFile(file), 'old')

  await addon.edit(handle, [...caller, file, null, 'replace-all', 'old', 'new'])
  assert.equal(readTextFile(file), 'new')
  assert.throws(() => addon.check(handle, ['read-only', null, file]), { code: 'denied' })
  addon.check(handle, ['danger-full-access', null, `${other}/a`])
})

test("a failure on the thread pool has mrw's code and hint", async () => {
  const write = addon.write(handle, [...caller, `${other}/a`, null, null, ''])
  await assert.rejects(write, { code: 'denied', hint: /mrw add/ })
})

test('exactly one of many concurrent writes with the same expected version succeeds', async () => {
  const file = `${app}/raced`
  const writeFile = (version, text) =>
    addon.write(openWorkspace(app), [...caller, file, version, null, text])
  const { version } = JSON.parse(await writeFile(null, 'first'))
  const results = await Promise.allSettled(
    Array.from({ length: 16 }, (_, i) => writeFile(version, `${i}`)),
  )
  const successes = results.flatMap(({ status }, i) => (status === 'fulfilled' ? [`${i}`] : []))
  assert.deepEqual(successes, [readTextFile(file)])
})
