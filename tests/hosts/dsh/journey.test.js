// The end-to-end scenario in both profiles. scripts/check-dsh-upgrade runs it on other releases.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Dsh } from './support/dsh.js'
import { prepareJourney, runJourney } from './support/journey.js'
import { assertNotContains, createWorkspace } from './support/fixtures.js'

test('a headless conversation works across two repositories', async (t) => {
  const workspace = createWorkspace()
  prepareJourney(workspace)
  const run = await new Dsh('headless').startHeadless(t, workspace.app)
  assertNotContains(run.output, 'mrw:')
  await runJourney(run.model, workspace)
  assert.equal(await run.ended, 0)
})

test('a web conversation works across two repositories', async (t) => {
  const workspace = createWorkspace()
  prepareJourney(workspace)
  const web = await new Dsh('web').startWeb(t)
  assertNotContains(web.run.output, 'mrw:')
  await runJourney(await web.sendPrompt(await web.createSession(workspace.app)), workspace)
})
