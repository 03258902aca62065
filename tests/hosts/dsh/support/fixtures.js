// Workspace fixtures in the temporary HOME from tests/support/lib.sh, and assertions.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'

export const DENIED = '[sandbox: file access denied under workspace-write mode]'

export const readTextFile = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined)
export const assertContains = (text, part) =>
  assert.ok(text.includes(part), `expected ${part} in: ${text}`)
export const assertNotContains = (text, part) =>
  assert.ok(!text.includes(part), `unexpected ${part} in: ${text}`)

/** Writes `files`, a map from path relative to `directory` to content. */
export function writeFiles(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true })
    writeFileSync(join(directory, path), content)
  }
}

/** Creates the primary `app` and its siblings `lib`, `docs` and `other`. */
export function createWorkspace(baseDirectory = mkdtempSync(join(process.env.HOME, 'w-'))) {
  const [app, lib, docs, other] = ['app', 'lib', 'docs', 'other'].map((name) =>
    join(baseDirectory, name),
  )
  for (const directory of [app, lib, docs, other]) mkdirSync(directory, { recursive: true })
  const mrw = (...args) => execFileSync('mrw', ['-w', app, ...args], { stdio: 'pipe' }).toString()
  const listRoots = () => JSON.parse(mrw('list', '--json')).roots
  return { baseDirectory, app, lib, docs, other, mrw, listRoots }
}

/** Returns a $PATH in which the program `name` is the shell script `script`. */
export function createMockProgram(name, script) {
  const directory = mkdtempSync(join(process.env.HOME, '.bin-'))
  writeFileSync(join(directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  return `${directory}:${process.env.PATH}`
}

/** Retries until `attempt` stops throwing, and returns its value. */
export async function waitUntil(attempt) {
  const deadline = Date.now() + 60_000
  for (;;) {
    try {
      return await attempt()
    } catch (error) {
      if (Date.now() > deadline) throw error
      await setTimeout(20)
    }
  }
}

/** Returns true if the shell can write `file`. Asserts that the command started. */
export async function canShellWrite(model, file, extraArgs) {
  assertContains(
    await model.runBash(`echo started-$((1 + 1)); echo shell > '${file}'`, extraArgs),
    'started-2',
  )
  return readTextFile(file) === 'shell\n'
}

/** Returns true if the write tool can create `file`. Asserts that a failure is a denial. */
export async function canToolWrite(model, file) {
  const result = await model.writeFile(file, 'tool\n')
  if (readTextFile(file) === 'tool\n') return true
  assertContains(result, '[sandbox: file access denied')
  return false
}

let probeCount = 0

/** Asserts that the write tool and the shell can create a file in `directory` only if `expected`. */
export async function assertWritable(model, directory, expected) {
  const file = join(directory, `probe-${++probeCount}`)
  assert.equal(await canToolWrite(model, `${file}.tool`), expected, `the tool in ${directory}`)
  assert.equal(await canShellWrite(model, `${file}.shell`), expected, `the shell in ${directory}`)
}
