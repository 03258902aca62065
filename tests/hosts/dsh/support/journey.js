// The end-to-end scenario: one conversation across two repositories, shared by every profile.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import {
  assertWritable,
  assertContains,
  readTextFile,
  DENIED,
  assertNotContains,
  writeFiles,
} from './fixtures.js'

function commitAll(cwd) {
  execFileSync('sh', ['-c', 'git init -q && git add . && git commit -qm start'], { cwd })
}

/** Makes `app` and `lib` repositories whose tests fail, and adds `lib` as a root. */
export function prepareJourney({ app, lib, mrw }) {
  writeFiles(app, {
    'greet.sh': '. ../lib/src/name.sh\necho "Goodbye, $NAME"\n',
    'test.sh': '[ "$(sh greet.sh)" = "Hello, world" ] && echo app passes | tee test.log\n',
  })
  writeFiles(lib, {
    'AGENTS.md': 'Top rule of lib.\n',
    'src/AGENTS.md': 'Nested rule of src.\n',
    'unused/AGENTS.md': 'Rule of a directory that no call has used.\n',
    'src/name.sh': 'NAME=nobody\n',
    'test.sh': '. src/name.sh && [ "$NAME" = world ] && echo lib passes | tee test.log\n',
  })
  for (const repository of [app, lib]) commitAll(repository)
  mrw('add', lib, '--alias', 'library')
}

/** Runs the scenario. `model` must have the conversation's first request pending. */
export async function runJourney(model, { app, lib, docs, other, mrw }) {
  for (const part of [lib, 'library', 'Top rule of lib.'])
    assertContains(model.getText('user'), part)
  assertNotContains(model.getText('system'), 'Top rule of lib.')
  assertNotContains(model.newUserText, 'Nested rule')

  assertContains(await model.readFile(`${lib}/unused/absent`), 'not found')
  await model.runBash(`cat ${lib}/unused/AGENTS.md > /dev/null`)
  assertContains(await model.readFile('../lib/src/name.sh'), 'NAME=nobody')
  assertContains(model.newUserText, 'Nested rule of src.')
  await model.editFile(`${lib}/src/name.sh`, 'nobody', 'world')
  assert.equal(model.newUserText, '')
  await model.writeFile(`${lib}/notes/new.txt`, 'A new file.\n')
  assert.equal(readTextFile(`${lib}/notes/new.txt`), 'A new file.\n')
  await model.readFile('greet.sh')
  await model.editFile('greet.sh', 'Goodbye', 'Hello')
  assertNotContains(model.getText('user'), 'no call has used')

  assertContains(await model.runBash('pwd'), app)
  assertContains(await model.runBash('sh test.sh && git diff'), '+echo "Hello, $NAME"')
  assertContains(await model.runBash(`cd ${lib} && sh test.sh && git diff`), '+NAME=world')
  assert.equal(readTextFile(`${app}/test.log`), 'app passes\n')
  assert.equal(readTextFile(`${lib}/test.log`), 'lib passes\n')

  const toolResult = await model.writeFile(`${other}/file`)
  assertContains(toolResult, `mrw add ${other}`)
  for (const result of [toolResult, await model.runBash(`echo x > ${other}/file`)]) {
    assertContains(result, DENIED)
    assertContains(result, '[sandbox: escalation available')
  }
  assert.equal(readTextFile(`${other}/file`), undefined)

  mrw('add', docs)
  await assertWritable(model, docs, true)
  assertContains(model.getText('user'), docs)

  mrw('remove', 'library')
  assertContains(await model.writeFile(`${lib}/late`), DENIED)
  assertContains(model.newUserText, lib)
  assert.match(model.newUserText, /revoked/i)
  await assertWritable(model, lib, false)
  await assertWritable(model, app, true)
  model.endTurn()
}
