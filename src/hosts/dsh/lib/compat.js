// Everything that depends on the DSH release: the tested versions, and the names of their packages
// and tools. scripts/check-dsh-upgrade tests another release.
import { realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { symbols } from '@deepseek-ai/cordis'

const TESTED_VERSIONS = ['0.1.0-rc.8']

/** The packages whose classes the bundle extends, or whose calls it depends on. */
const REQUIRED_PACKAGES = [
  'dsh-bash-sandbox',
  'dsh-fs',
  'dsh-fs-local',
  'dsh-fs-sandbox',
  'dsh-llm',
  'dsh-sandbox',
  'dsh-sandbox-local',
  'dsh-sandbox-policy',
  'dsh-subprocess-local',
  'dsh-terminal-bash',
  'dsh-tools',
]

/** The tools that use the file in their `file_path` argument. */
export const FILE_TOOLS = new Set(['read', 'write', 'edit'])

/** The tools that run model-written code unconfined in DSH's process. */
export const IN_PROCESS_TOOLS = new Set(['run_code', 'workflow', 'cordis_run'])

/** @returns {string | undefined} the reason if this DSH installation is unsupported */
export function checkInstallation() {
  const requireFromHost = createRequire(realpathSync(process.argv[1]))
  const requireFromBundle = createRequire(import.meta.url)
  try {
    const { version } = requireFromHost('@deepseek-ai/dsh/package.json')
    if (!TESTED_VERSIONS.includes(version))
      return `DSH ${version} is not a tested version (${TESTED_VERSIONS.join(', ')})`
    for (const name of REQUIRED_PACKAGES) {
      const actual = requireFromBundle(`@deepseek-ai/${name}/package.json`).version
      if (actual !== version)
        return `package version mismatch: DSH is ${version}, ${name} is ${actual}`
    }
    return undefined
  } catch (error) {
    return `cannot read the DSH version: ${String(error).split('\n')[0]}`
  }
}

/**
 * Returns true if DSH may run the commands of `call` without calling the sandbox provider.
 * @param {import('./call_context.js').ToolCall} call
 */
export const skipsSandboxProvider = ({ policy, args }) =>
  [policy.mode, args.sandbox_permissions].includes('danger-full-access')

/**
 * Replaces `service[name]` with the result of `createWrapper` until `ctx` is disposed. DSH emits no
 * event for these calls.
 * @param {import('@deepseek-ai/cordis').Context} ctx
 * @param {any} service
 * @param {string} name
 * @param {(original: Function) => (...args: any[]) => unknown} createWrapper
 */
export function wrapMethod(ctx, service, name, createWrapper) {
  const target = service[symbols.original] ?? service
  const original = target[name]
  ctx.effect(() => {
    target[name] = createWrapper(original.bind(target))
    return () => void (target[name] = original)
  })
}
