// Tests the web profile without a browser: the endpoints, the slash command, and the presets.
import assert from 'node:assert/strict'
import { rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { test } from 'node:test'
import { Dsh } from './support/dsh.js'
import * as fixtures from './support/fixtures.js'

const {
  assertContains,
  readTextFile,
  waitUntil,
  assertNotContains,
  createWorkspace,
  writeFiles,
  canShellWrite,
} = fixtures
const dsh = new Dsh('web')

test('with a terminal', async (t) => {
  const revealed = `${process.env.HOME}/revealed`
  const PATH = fixtures.createMockProgram('xdg-open', `echo "$1" > ${revealed}`)
  const web = await dsh.startWeb(t, { env: { PATH } })

  async function openSession(preset) {
    const workspace = createWorkspace()
    const sessionId = await web.createSession(workspace.app, preset)
    const callEndpoint = (endpoint, payload) => web.callMrw(endpoint, { sessionId, ...payload })
    const getErrorCode = async (endpoint, payload) =>
      (await callEndpoint(endpoint, payload)).error?.code
    const listPaths = () => workspace.listRoots().map(({ path }) => path)
    return { ...workspace, sessionId, callEndpoint, getErrorCode, listPaths }
  }

  await t.test(
    'every endpoint requires an active session, which determines the primary',
    async () => {
      const { app, other, callEndpoint, getErrorCode } = await openSession()
      for (const endpoint of 'list add remove alias move access reveal confirm files preview'.split(
        ' ',
      ))
        for (const sessionId of [undefined, 'unknown', {}])
          assert.equal(
            await getErrorCode(endpoint, { sessionId, primary: app }),
            'session-not-found',
          )
      assert.equal((await callEndpoint('list', { primary: other })).result.primary, app)
      assert.equal((await callEndpoint('files', { primary: other })).result.path, app)
      assert.equal(await getErrorCode('constructor'), 'usage')
      assert.equal(await getErrorCode('add', { path: 7 }), 'usage')
    },
  )

  await t.test('a code is valid once, for one root, in one session', async () => {
    const [{ lib, callEndpoint, getErrorCode, listPaths }, otherSession] = [
      await openSession(),
      await openSession(),
    ]
    assert.equal(await getErrorCode('add', { path: '../absent' }), 'missing')
    assert.deepEqual(await callEndpoint('add', { path: '../lib' }), { result: { needsCode: true } })
    const code = await web.readCode()
    assertContains(web.run.output, `add "${lib}"`)
    assert.equal(await getErrorCode('confirm', { code: '0000-0000' }), 'wrong-code')
    assert.equal(await otherSession.getErrorCode('confirm', { code }), 'wrong-code')
    assert.deepEqual(listPaths(), [])
    assert.equal(await getErrorCode('confirm', { code: code.toLowerCase() }), undefined)
    assert.deepEqual(listPaths(), [lib])
    assert.equal(await getErrorCode('confirm', { code }), 'wrong-code')
  })

  await t.test('five incorrect codes invalidate the pending code', async () => {
    const { lib, callEndpoint, getErrorCode, listPaths } = await openSession()
    await callEndpoint('add', { path: lib })
    for (let i = 0; i < 5; i++) await callEndpoint('confirm', { code: 'wrong' })
    assert.equal(await getErrorCode('confirm', { code: await web.readCode() }), 'wrong-code')
    assert.deepEqual(listPaths(), [])
  })

  await t.test('confirmation fails if the path resolves to another directory', async () => {
    const { baseDirectory, lib, other, callEndpoint, getErrorCode, listPaths } = await openSession()
    symlinkSync(lib, `${baseDirectory}/link`)
    await callEndpoint('add', { path: `${baseDirectory}/link` })
    rmSync(`${baseDirectory}/link`)
    symlinkSync(other, `${baseDirectory}/link`)
    assert.equal(await getErrorCode('confirm', { code: await web.readCode() }), 'redirected')
    assert.deepEqual(listPaths(), [])
  })

  await t.test('confirmation fails if the reference resolves to another root', async () => {
    const { lib, docs, mrw, listRoots, callEndpoint, getErrorCode } = await openSession()
    mrw('add', lib, docs, '--access', 'read-only')
    await callEndpoint('access', { root: '1', access: 'read-write' })
    await callEndpoint('move', { root: '2', position: 1 })
    assert.equal(await getErrorCode('confirm', { code: await web.readCode() }), 'stale')
    assert.ok(listRoots().every(({ access }) => access === 'read-only'))
  })

  await t.test('a name cannot write escape sequences on the terminal', async () => {
    const { baseDirectory, callEndpoint } = await openSession()
    writeFiles(baseDirectory, { 'a\x1b[2J\u202eb/file': '' })
    await callEndpoint('add', { path: `${baseDirectory}/a\x1b[2J\u202eb` })
    await web.readCode()
    for (const control of ['\x1b[2J', '\u202e']) assertNotContains(web.run.output, control)
  })

  await t.test('reducing access requires no code, and removing a deny rule does', async () => {
    const { lib, docs, mrw, listRoots, callEndpoint, listPaths } = await openSession()
    mrw('add', lib, docs)
    await callEndpoint('remove', { root: lib })
    await callEndpoint('access', { root: docs, access: 'read-only' })
    for (const endpoint of ['access', 'remove']) {
      assert.ok((await callEndpoint(endpoint, { root: docs, access: 'inherit' })).result.needsCode)
      await web.readCode()
    }
    assert.deepEqual([listPaths(), listRoots()[0].access], [[docs], 'read-only'])
  })

  await t.test('browsing stays inside granted roots', async () => {
    const { baseDirectory, lib, other, mrw, callEndpoint, getErrorCode } = await openSession()
    writeFiles(baseDirectory, { 'lib/file': 'inside', 'other/file': 'outside' })
    mrw('add', lib)
    assert.equal((await callEndpoint('preview', { root: lib, path: 'file' })).result.text, 'inside')
    assert.equal(await getErrorCode('preview', { root: lib, path: '../other/file' }), 'denied')
    assert.equal(await getErrorCode('preview', { path: `${other}/file` }), 'not-found')
  })

  await t.test(
    'the slash command supports every subcommand, and requires the same codes',
    async () => {
      const { baseDirectory, lib, mrw, listRoots, listPaths, sessionId } = await openSession()
      const sendCommand = (line) => web.runCommand(sessionId, `/workspace-folders ${line}`)
      const pathWithSpaces = `${baseDirectory}/it's two words`
      writeFiles(pathWithSpaces, { file: '' })
      assertContains((await sendCommand('')).text, 'No additional roots')
      assertContains(
        (await sendCommand(`add "../it's two words" --alias two`)).text,
        'confirm CODE',
      )
      assert.deepEqual(listPaths(), [])
      assertContains(
        (await sendCommand(`confirm ${await web.readCode()}`)).text,
        `1. "${pathWithSpaces}" (two): writable`,
      )
      mrw('add', lib)
      for (const line of ['alias 2 library', 'move library 1', 'access two read-only', 'reveal 1'])
        assert.equal((await sendCommand(line)).kind, 'success', line)
      assert.deepEqual(
        listRoots().map(({ alias, access }) => [alias, access]),
        [
          ['library', 'inherit'],
          ['two', 'read-only'],
        ],
      )
      await waitUntil(() => assert.equal(readTextFile(revealed), `${lib}\n`))
      assertNotContains((await sendCommand('remove ../lib')).text, lib)
      assert.deepEqual(listPaths(), [pathWithSpaces])
      for (const line of ['frob', 'add', 'add a b', 'add a --frob', 'move 1 x', 'access 1 all'])
        assertContains((await sendCommand(line)).text, 'mrw: usage: ')
      assertContains((await sendCommand('remove 9')).text, 'mrw: not-found: ')
    },
  )

  await t.test("the minimal preset's editor and terminal apply changes of the roots", async () => {
    const { lib, other, mrw, sessionId } = await openSession('minimal')
    const model = await web.sendPrompt(sessionId)
    // Without records, the terminal is under DSH's own sandbox, which no change reaches.
    await model.runBash('true')
    mrw('add', lib)
    assertContains(await model.runBash('true'), 'Resend the command')
    const createFile = (path) =>
      model.callTool('str_replace_editor', { command: 'create', path, file_text: 'made' })
    await createFile(`${lib}/editor`)
    assertContains(await createFile(`${other}/editor`), 'file access denied')
    assert.deepEqual([`${lib}/editor`, `${other}/editor`].map(readTextFile), ['made', undefined])
    assertContains(await model.runBash('kept=yes; [ -t 0 ] && echo a-$((1 + 1))'), 'a-2')
    assert.equal(await canShellWrite(model, `${lib}/shell`), true)
    assert.equal(await canShellWrite(model, `${other}/shell`), false)

    mrw('alias', lib, 'library')
    assert.equal(JSON.parse(mrw('ps', '--json')).commands[0].provider, 'native')
    mrw('add', other)
    mrw('remove', lib)
    assert.equal(await canShellWrite(model, `${lib}/late`), false)
    assert.equal(await canShellWrite(model, `${other}/shell`), true)
    assertContains(await model.runBash('echo "kept: $kept"'), 'kept: yes')

    const server = createServer().listen(`${lib}/socket`).unref()
    mrw('allow', `${lib}/socket`)
    assertContains(await model.runBash('true'), 'Resend the command')
    server.close()
    model.endTurn()
  })

  await t.test('a terminal in full access is still denied a read-only root', async () => {
    const { docs, other, mrw, sessionId } = await openSession('minimal')
    mrw('add', docs, '--access', 'read-only')
    assert.equal(
      (await web.runCommand(sessionId, '/permission danger-full-access')).kind,
      'success',
    )
    const model = await web.sendPrompt(sessionId)
    assert.equal(await canShellWrite(model, `${other}/shell`), true)
    assert.equal(await canShellWrite(model, `${docs}/shell`), false)
    model.endTurn()
  })

  await t.test('a compacted conversation gets the instructions again', async () => {
    const { lib, mrw, sessionId } = await openSession()
    writeFiles(lib, { 'AGENTS.md': 'A rule of lib.\n' })
    mrw('add', lib)
    const model = await web.sendPrompt(sessionId)
    await model.runBash('seq 2000')
    model.endTurn()
    await web.waitUntilIdle(sessionId)
    const compacted = web.runCommand(sessionId, '/compact')
    await model.waitForRequest()
    model.endTurn()
    assertContains((await compacted).text, 'Compacted')
    await web.sendPrompt(sessionId)
    assert.equal(model.getText('user').split('A rule of lib.').length, 2)
    assertContains(model.newUserText, 'A rule of lib.')
    model.endTurn()
  })

  await t.test('at most 16 codes are pending', async () => {
    const { lib, getErrorCode } = await openSession()
    for (let i = 0; i < 16; i++) await getErrorCode('add', { path: lib })
    assert.equal(await getErrorCode('add', { path: lib }), 'too-many-codes')
  })
})

test('without a terminal, and across a restart', async (t) => {
  const { app, lib, docs, mrw, listRoots } = createWorkspace()
  writeFiles(lib, { 'AGENTS.md': 'A rule of lib.\n' })
  mrw('add', lib)
  let web = await dsh.startWeb(t, { terminal: false })
  const sessionId = await web.createSession(app)

  await t.test('nothing can be added, and no code is logged', async () => {
    assert.equal((await web.callMrw('add', { sessionId, path: docs })).error.code, 'no-terminal')
    assertNotContains(web.run.output, 'code')
    assert.equal(listRoots().length, 1)
  })

  await t.test('a resumed conversation gets only new instructions', async () => {
    assertContains((await web.sendPrompt(sessionId)).newUserText, 'A rule of lib.')
    await web.model.runBash('true')
    await web.run.stop()
    writeFiles(docs, { 'AGENTS.md': 'A rule of docs.\n' })
    mrw('add', docs)
    web = await dsh.startWeb(t, { terminal: false })
    const model = await web.sendPrompt(sessionId)
    assertContains(model.newUserText, 'A rule of docs.')
    assert.equal(model.getText('user').split('A rule of lib.').length, 2)
  })
})
