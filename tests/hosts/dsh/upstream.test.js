// Compares one conversation with and without the bundle, in a workspace that has no records.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { test } from 'node:test'
import { Dsh } from './support/dsh.js'
import { assertWritable, assertContains, createWorkspace, writeFiles } from './support/fixtures.js'

const [stockDsh, bundledDsh] = [new Dsh('headless', { bundle: false }), new Dsh('headless')]

/** Returns the last request, which contains the whole conversation, and a listing of the files. */
async function runConversation(t, dsh, { baseDirectory, temp, mode }) {
  rmSync(baseDirectory, { recursive: true })
  const { app, other } = createWorkspace(baseDirectory)
  writeFiles(baseDirectory, {
    'app/crlf': 'a\r\nb\r\nb\r\n',
    'app/binary': 'a\0b',
    'lib/AGENTS.md': 'A rule.\n',
  })
  symlinkSync(other, `${app}/out`)
  rmSync(`${temp}/file`, { force: true })

  const { model, ended } = await dsh.startHeadless(t, app, { DSH_PERMISSION_MODE: mode })
  for (const file of ['new/deep/file', 'crlf', '.', 'out/file', '../lib/file', `${temp}/file`])
    await model.writeFile(file)
  await model.readFile('crlf')
  for (const old of ['absent', 'b', 'a\nb']) await model.editFile('crlf', old, 'x')
  await model.readFile('binary')
  await model.runBash('echo y >> crlf')
  await model.editFile('crlf', 'x', 'z')
  await model.runBash(`echo x > shell; echo x > ../other/shell; cat ${temp}/file`)
  await model.runBash('ps -o args= -p $PPID | sed "s/ -- .*//; s/--profile.*//"; echo "$TMPDIR"')
  model.endTurn()
  assert.equal(await ended, 0)

  const disk = execFileSync('sh', ['-c', 'find . -printf "%p %m %s\n" | sort'], {
    cwd: baseDirectory,
  })
  const request = JSON.stringify(model.request).replaceAll(dsh.home, 'DSH_HOME')
  return { request: JSON.parse(request), disk: disk.toString() }
}

for (const mode of ['workspace-write', 'read-only', 'danger-full-access'])
  test(`in ${mode} the requests and the files are those of unmodified DSH`, async (t) => {
    const options = {
      baseDirectory: createWorkspace().baseDirectory,
      temp: mkdtempSync('/tmp/mrw-dsh-'),
      mode,
    }
    t.after(() => rmSync(options.temp, { recursive: true }))
    const expected = await runConversation(t, stockDsh, options)
    assert.equal(expected.disk.includes('app/new/deep/file'), mode !== 'read-only')
    assert.deepEqual(await runConversation(t, bundledDsh, options), expected)
  })

test('the home directory, which can have no records, works as it does in DSH', async (t) => {
  const run = await bundledDsh.startHeadless(t, process.env.HOME)
  await assertWritable(run.model, process.env.HOME, true)
  assertContains(await run.model.runBash('echo ran'), 'ran')
  assert.equal(run.output, '')
})
