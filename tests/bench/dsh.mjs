// Benchmarks the bundle's providers and DSH's in alternation, and prints the medians in the table
// format of bench.c.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { bundleContext, stockContext } from '../hosts/dsh/support/providers.js'
import { createWorkspace, writeFiles } from '../hosts/dsh/support/fixtures.js'

async function compareTimings(label, rounds, batch, implementations) {
  const samples = Object.values(implementations).map((run) => ({ run, times: [] }))
  for (let round = -5; round < rounds; round++)
    for (const { run, times } of samples) {
      const start = performance.now()
      for (let i = 0; i < batch; i++) await run()
      if (round >= 0) times.push(((performance.now() - start) * 1000) / batch)
    }
  const medians = samples.map(({ times }) => times.sort((a, b) => a - b)[rounds >> 1])
  const cells = Object.keys(implementations).map((name, index) => {
    const [value, unit] =
      medians[index] < 1000 ? [medians[index], 'us'] : [medians[index] / 1000, 'ms']
    return `  ${name.padEnd(18)} ${value.toFixed(2).padStart(8)} ${unit}`
  })
  console.log(
    `${label.padEnd(44)}${cells.join('')}  ${(medians[1] / medians[0]).toFixed(2).padStart(6)}x`,
  )
}

const { baseDirectory, app, other, mrw } = createWorkspace()
const roots = Array.from({ length: 8 }, (_, index) => join(baseDirectory, `root${index}`))
for (const root of roots) mkdirSync(root)
mrw('add', ...roots)
writeFiles(app, { 'a/b/c/d/e/file': '' })
const policy = { mode: 'workspace-write', workspaceRoot: app }
const [bundleFs, stockFs] = [bundleContext.fs, stockContext.fs]
const resolveTarget = (path) => stockFs.resolve(path, { cwd: app })

// Measure spawning first: Node forks to spawn, which takes longer as its heap grows.
async function runCommand([program, ...args]) {
  assert.deepEqual(await once(spawn(program, args, { cwd: app, stdio: 'ignore' }), 'exit'), [
    0,
    null,
  ])
}

const command = ['bash', '-c', 'true']

function buildBwrapArgv() {
  const { argv } = stockContext.sandbox.confine(command, policy)
  assert.equal(argv[0], 'bwrap')
  return argv.toSpliced(argv.indexOf('--'), 0, ...roots.flatMap((root) => ['--bind', root, root]))
}

await compareTimings('DSH confined bash -c true, 8 roots', 201, 1, {
  'mrw-dsh': () => runCommand(bundleContext.sandbox.confine(command, policy).argv),
  'DSH bwrap': () => runCommand(buildBwrapArgv()),
})
await compareTimings('DSH bash -c true, the ceiling of that ratio', 201, 1, {
  unconfined: () => runCommand(command),
  'DSH bwrap': () => runCommand(buildBwrapArgv()),
})

for (const [kind, path, allowed] of [
  ['existing file', 'a/b/c/d/e/file', true],
  ['new file', 'a/b/c/d/e/new', true],
  ['denied', `${other}/file`, false],
]) {
  const target = await resolveTarget(path)
  const wrapWithAssertion = (check) => async () => {
    try {
      assert.ok((await check()) && allowed)
    } catch (error) {
      if (allowed || error.code !== 'FS_SANDBOX_DENIED') throw error
    }
  }
  await compareTimings(`DSH containment check, ${kind}`, 101, 50, {
    'mrw-dsh': wrapWithAssertion(() => bundleFs.checkAccess('write', target, policy)),
    DSH: wrapWithAssertion(() => stockFs.checkedTarget(target, policy)),
  })
}

for (const [size, bytes, rounds] of [
  ['1 KiB', 2 ** 10, 201],
  ['4 MiB', 2 ** 22, 21],
]) {
  const target = await resolveTarget('a/b/c/d/e/file')
  const content = `marker\n${'fifteen letters\n'.repeat(bytes / 16)}`
  const edit = { oldString: 'marker', newString: 'marker', replaceAll: false }
  for (const [operation, argument] of [
    ['write', content],
    ['edit', edit],
  ]) {
    const bindOperation = (fs) => () =>
      fs[`${operation}Text`](target, argument, undefined, undefined, policy)
    await compareTimings(`DSH ${operation}, ${size}`, rounds, 1, {
      'mrw-dsh': bindOperation(bundleFs),
      DSH: bindOperation(stockFs),
    })
  }
}
