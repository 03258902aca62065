// Loads the bundle's providers and DSH's into two cordis contexts in this process.
import { execFileSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { writeFiles } from './fixtures.js'

const { MRW_BUILD, MRW_DSH } = process.env

// Extract the installed archive where it can resolve DSH's packages and the mrw executable.
const archive = join(MRW_BUILD, 'stage/share/mrw/mrw-dsh.tgz')
writeFiles('.', {
  'package.json': JSON.stringify({ dependencies: { 'mrw-dsh': `file:${archive}` } }),
})
symlinkSync(join(MRW_DSH, 'node_modules'), 'node_modules')
execFileSync('tar', ['xzf', archive])
const importBundleModule = (name) => import(resolve(`package/lib/${name}.js`))
const importDshModule = (name) => import(resolve(`node_modules/@deepseek-ai/${name}/lib/index.js`))

async function createContext(...modules) {
  const ctx = new (await importDshModule('cordis')).Context()
  for (const module of [importDshModule('dsh-sandbox-policy'), ...modules])
    await ctx.plugin((await module).default, {})
  return ctx
}

export const bundleContext = await createContext(
  importBundleModule('fs'),
  importBundleModule('sandbox'),
)
export const stockContext = await createContext(
  importDshModule('dsh-fs-sandbox'),
  importDshModule('dsh-sandbox-local'),
)
const { setDisabledReason } = await importBundleModule('enforcement')
setDisabledReason(undefined)
