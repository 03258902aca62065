// Tests an untested DSH version, mismatched package versions, and a conflicting provider.
import assert from 'node:assert/strict'
import { cpSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { Dsh, patchFile, requireTool } from './support/dsh.js'
import {
  assertWritable,
  assertContains,
  readTextFile,
  assertNotContains,
  createWorkspace,
} from './support/fixtures.js'

const STOCK_SANDBOX = { id: 'conflicting', name: '@deepseek-ai/dsh-sandbox-local' }

async function assertBundleDisabled(t, dsh, reason) {
  const { app, lib, mrw } = createWorkspace()
  mrw('add', lib)
  const { model, output } = await dsh.startHeadless(t, app)
  assertContains(output, `mrw: NO ADDITIONAL ROOT IS GRANTED: ${reason}`)
  assertNotContains(model.getText('user'), lib)
  await assertWritable(model, app, true)
  await assertWritable(model, lib, false)

  // DSH's own providers enforce no deny rule, so every tool call fails in a workspace that has one.
  mrw('access', lib, 'read-only')
  assertContains(await model.writeFile(`${app}/late`), reason)
  assertContains(await model.runBash(`touch ${app}/late`), reason)
  assert.equal(readTextFile(`${app}/late`), undefined)
}

test('an untested version gets no additional root', async (t) => {
  const dsh = new Dsh('headless')
  dsh.setTestedVersion('0.0.9')
  await assertBundleDisabled(t, dsh, 'DSH 0.1.0-rc.8 is not a tested version')
})

test('an installation with mismatched package versions gets no additional root', async (t) => {
  const dsh = new Dsh('headless')
  const name = '@deepseek-ai/dsh-fs-sandbox'
  const copy = join(dsh.modules, name)
  cpSync(dirname(requireTool.resolve(`${name}/package.json`)), copy, { recursive: true })
  patchFile(join(copy, 'package.json'), '"version": "0.1.0-rc.8"', '"version": "0.1.0-rc.6"')
  await assertBundleDisabled(t, dsh, 'package version mismatch')
})

test("a provider in place of the bundle's gets no additional root", async (t) => {
  const dsh = new Dsh('headless')
  dsh.patchProfile([{ id: 'mrw-sandbox', disabled: true }, { insert: [STOCK_SANDBOX] }])
  await assertBundleDisabled(t, dsh, 'another plugin provides "sandbox"')
})

test('a second sandbox provider prevents DSH from starting', async (t) => {
  const dsh = new Dsh('headless')
  dsh.patchProfile([{ insert: [STOCK_SANDBOX] }])
  await assert.rejects(
    dsh.startHeadless(t, createWorkspace().app),
    /exited with 1:.*"sandbox" has been registered/s,
  )
})
