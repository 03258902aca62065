// Tests the file tools and the shell of a running DSH against each kind of rule.
import assert from 'node:assert/strict'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Dsh } from './support/dsh.js'
import * as fixtures from './support/fixtures.js'

const {
  assertWritable,
  assertContains,
  readTextFile,
  DENIED,
  assertNotContains,
  createWorkspace,
  writeFiles,
} = fixtures
const { canShellWrite, canToolWrite } = fixtures
const dsh = new Dsh('headless')

// A plugin that approves every escalation request.
writeFiles(dsh.home, {
  'approve.mjs': `export const apply = (ctx) =>
    void ctx.on('approval/request', async () => 'allowed-once')`,
})
dsh.patchProfile([{ insert: [{ id: 'approve', name: join(dsh.home, 'approve.mjs') }] }])

test('in workspace-write', async (t) => {
  const { baseDirectory, app, lib, docs, other, mrw } = createWorkspace()
  mrw('add', lib)
  mrw('add', docs, '--access', 'read-only')
  const { model } = await dsh.startHeadless(t, app)

  await t.test(
    'a read-only root, a protected path and the state directory are denied',
    async () => {
      fs.mkdirSync(`${app}/keep`)
      mrw('protect', `${app}/keep`)
      await assertWritable(model, lib, true)
      for (const directory of [docs, `${app}/keep`, process.env.MRW_HOME])
        await assertWritable(model, directory, false)
    },
  )

  await t.test('an approved escalation writes outside, but not in a read-only root', async () => {
    const escalation = { sandbox_permissions: 'danger-full-access', justification: 'A test.' }
    for (const directory of [other, docs]) {
      const file_path = `${directory}/escalated-tool`
      await model.callTool('write', { file_path, content: 'x', ...escalation })
      assert.equal(readTextFile(file_path) === 'x', directory === other)
      assert.equal(
        await canShellWrite(model, `${directory}/escalated`, escalation),
        directory === other,
      )
    }
  })

  await t.test('a symlink is writable only if its target is in a root', async () => {
    fs.symlinkSync(lib, `${app}/in`)
    fs.symlinkSync(other, `${lib}/out`)
    await assertWritable(model, `${app}/in`, true)
    await assertWritable(model, `${lib}/out`, false)
  })

  await t.test('an edit that detaches a hard link reports it', async () => {
    assertNotContains(await model.writeFile(`${lib}/linked`, 'old'), 'hard link')
    fs.linkSync(`${lib}/linked`, `${other}/linked`)
    await model.readFile(`${lib}/linked`)
    assertContains(
      await model.editFile(`${lib}/linked`, 'old', 'new'),
      'other hard links (1) keep the old',
    )
    assert.deepEqual([`${lib}/linked`, `${other}/linked`].map(readTextFile), ['new', 'old'])
  })

  await t.test('the file tools and the shell see the same /tmp', async () => {
    const temp = fs.mkdtempSync('/tmp/mrw-dsh-')
    t.after(() => fs.rmSync(temp, { recursive: true }))
    await model.writeFile(`${temp}/a`, 'from the tool')
    assertContains(
      await model.runBash(`cat ${temp}/a; echo from the shell > ${temp}/b`),
      'from the tool',
    )
    assertContains(await model.readFile(`${temp}/b`), 'from the shell')
  })

  await t.test('a background job follows a change of the roots', async () => {
    const script = `touch ${lib}/early; until [ -e resume ]; do sleep 0.05; done
      touch ${lib}/late ${other}/added`
    await model.runBash(script, { run_in_background: true })
    await fixtures.waitUntil(() => assert.equal(readTextFile(`${lib}/early`), ''))
    mrw('add', other)
    mrw('remove', lib)
    writeFiles(app, { resume: '' })
    await fixtures.waitUntil(() => assert.equal(readTextFile(`${other}/added`), ''))
    assert.equal(readTextFile(`${lib}/late`), undefined)
    mrw('add', lib)
    mrw('remove', other)
  })

  await t.test('a cap applies only to the named tool', async () => {
    mrw('cap', 'bash')
    assert.equal(await canShellWrite(model, `${lib}/capped-shell`), false)
    assert.equal(await canToolWrite(model, `${lib}/free-tool`), true)
    mrw('cap', '--remove', 'bash')
    mrw('cap', 'edit')
    assertContains(await model.editFile(`${lib}/free-tool`, 'tool', 'edited'), DENIED)
    await assertWritable(model, lib, true)
    mrw('cap', '--remove', 'edit')
  })

  await t.test(
    "writes keep DSH's version checks, and edits preserve BOM, line endings and mode",
    async () => {
      const file = `${lib}/crlf`
      fs.writeFileSync(file, '\ufeffone\r\ntwo\r\ntwo\r\n', { mode: 0o751 })
      assertContains(await model.writeFile(file), 'read the file')
      await model.readFile(file)
      assertContains(await model.editFile(file, 'three', 'x'), 'old_string was not found')
      assertContains(await model.editFile(file, 'two', 'x'), 'replace_all')
      await model.editFile(file, 'one\ntwo', '$&\n2')
      await model.editFile(file, '2', 'two', { replace_all: true })
      assert.equal(readTextFile(file), '\ufeff$&\r\ntwo\r\ntwo\r\n')
      assert.equal(fs.statSync(file).mode & 0o777, 0o751)
      fs.appendFileSync(file, 'by another\r\n')
      assertContains(await model.editFile(file, '$&', 'x'), 'changed since it was read')
      assertContains(await model.writeFile(file), 'changed since it was read')
      assertContains(readTextFile(file), 'by another')
    },
  )

  await t.test('any name and content is written, and an invalid target is rejected', async () => {
    const file = `${lib}/${'n'.repeat(255)}`
    await model.writeFile(file, 'a\0b 文 🙂')
    assert.equal(readTextFile(file), 'a\0b 文 🙂')
    assertContains(await model.writeFile(lib), 'Error')
    assertContains(await model.writeFile(`${lib}/cut\0short`), 'Error')
    assert.equal(readTextFile(`${lib}/cut`), undefined)
  })

  await t.test('a path with template syntax is not expanded', async () => {
    fs.mkdirSync(join(baseDirectory, '{{odd}} name'))
    mrw('add', join(baseDirectory, '{{odd}} name'))
    await assertWritable(model, join(baseDirectory, '{{odd}} name'), true)
    assertContains(model.getText('user'), '{{odd}} name')
  })

  await t.test('a missing root is not recreated, and is granted once it exists again', async () => {
    fs.renameSync(lib, `${lib}.away`)
    await assertWritable(model, lib, false)
    assert.equal(fs.existsSync(lib), false)
    // mrw's missing-root notice combined with exit status 125 is not a sandbox failure.
    assertContains(await model.runBash('exit 125'), '[exit code: 125]')
    fs.renameSync(`${lib}.away`, lib)
    await assertWritable(model, lib, true)
  })

  await t.test(
    'a tool that runs code inside DSH is rejected while a deny rule exists',
    async () => {
      const workflow = { script: 'return 6 * 7', meta: { name: 'sum', description: 'a test' } }
      assertContains(await model.callTool('workflow', workflow), 'runs code inside DSH')
      mrw('protect', '--remove', `${app}/keep`)
      mrw('remove', docs)
      assertContains(await model.callTool('workflow', workflow), '42')
    },
  )

  await t.test('roots persist across a daemon restart', async () => {
    mrw('daemon', 'stop')
    await assertWritable(model, lib, true)
  })

  await t.test('nothing is written or run while the policy is unavailable', async () => {
    mrw('daemon', 'stop')
    const store = join(process.env.MRW_HOME, 'workspaces')
    const file = join(
      store,
      fs.readdirSync(store).find((name) => readTextFile(join(store, name)).includes(app)),
    )
    fs.writeFileSync(file, '{"version": 1, "prim')
    assertContains(await model.writeFile(`${app}/unknown`), 'storage-unavailable')
    assertContains(await model.runBash(`touch ${app}/unknown`), 'storage-unavailable')
    assert.equal(readTextFile(`${app}/unknown`), undefined)
  })
})

test('in read-only, only a read-write root is writable', async (t) => {
  const { app, lib, docs, mrw } = createWorkspace()
  mrw('add', lib, '--access', 'read-write')
  mrw('add', docs)
  const { model } = await dsh.startHeadless(t, app, { DSH_PERMISSION_MODE: 'read-only' })
  await assertWritable(model, lib, true)
  await assertWritable(model, docs, false)
  await assertWritable(model, app, false)
})

test('in full access, a read-only root is still denied, also to a background job', async (t) => {
  const { app, docs, other, mrw } = createWorkspace()
  mrw('add', docs, '--access', 'read-only')
  const { model } = await dsh.startHeadless(t, app, { DSH_PERMISSION_MODE: 'danger-full-access' })
  await assertWritable(model, other, true)
  await assertWritable(model, docs, false)
  await model.runBash(`touch ${docs}/job; touch ${other}/job`, { run_in_background: true })
  await fixtures.waitUntil(() => assert.equal(readTextFile(`${other}/job`), ''))
  assert.equal(readTextFile(`${docs}/job`), undefined)
})

test('two DSH processes share one daemon and both apply its changes', async (t) => {
  const { app, lib, docs, mrw } = createWorkspace()
  writeFiles(lib, { 'AGENTS.md': 'A rule of lib.\n' })
  mrw('add', docs)
  fs.rmdirSync(docs)
  const getDaemonPid = () => JSON.parse(mrw('daemon', 'status', '--json')).pid
  const initialPid = getDaemonPid()
  // Start sequentially: DSH rewrites a profile file at startup, which races with another reader.
  const runs = [await dsh.startHeadless(t, app), await dsh.startHeadless(t, app)]
  mrw('add', lib)
  for (const { model, output } of runs) {
    assertContains(output, `mrw: not granted: ${docs} (missing)`)
    assertNotContains(model.getText('user'), 'A rule of lib.')
    await assertWritable(model, lib, true)
    assertContains(model.getText('user'), 'A rule of lib.')
  }
  mrw('remove', lib)
  for (const { model } of runs) await assertWritable(model, lib, false)
  assert.equal(getDaemonPid(), initialPid)
})
