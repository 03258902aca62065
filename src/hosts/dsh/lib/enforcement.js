// Selects whether mrw or DSH's built-in providers enforce the policy of a workspace.
import { createError, formatError, getErrorInfo } from './errors.js'
import { getWorkspace, USER_TOOL } from './workspace.js'

/**
 * Why the bundle grants nothing, or undefined if it is enabled. The providers stay disabled until
 * the main plugin starts, because it keeps the file tools and the shell under the same policy.
 * @type {string | undefined}
 */
export let disabledReason = 'the "mrw" plugin of the profile is not running'

/** @param {string | undefined} reason */
export const setDisabledReason = (reason) => void (disabledReason = reason)

/** @type {Map<string, string>} */
const lastWarnings = new Map()

/** @type {(key: string, text: string) => void} prints `text` unless it is empty or a repeat */
function logWarning(key, text) {
  if (text && lastWarnings.get(key) !== text) console.error(text)
  lastWarnings.set(key, text)
}

/** @param {unknown} error */
export const logError = (error) => logWarning('error', formatError(error))

/** @param {string} primary yields undefined if it is reserved, as the home directory is */
export function findWorkspace(primary) {
  try {
    return getWorkspace(primary)
  } catch (error) {
    if (getErrorInfo(error).code === 'reserved') return undefined
    throw error
  }
}

/**
 * In full access, mrw_confine() selects a provider only if a deny rule applies to `tool`.
 * @type {(workspace: import('./workspace.js').Workspace, tool: string | null) => boolean}
 */
export const hasDenyRules = (workspace, tool) =>
  workspace.confineCommand(['danger-full-access', tool], ['true']).provider !== 'none'

/**
 * Returns the workspace if mrw enforces its policy, or undefined if DSH does. Throws if neither can.
 * @param {string} primary
 */
export function getEnforcedWorkspace(primary) {
  const workspace = findWorkspace(primary)
  if (!workspace?.hasRecords()) return undefined
  if (!disabledReason) return workspace
  // DSH's providers grant no additional root, but they also enforce no deny rule.
  if (!hasDenyRules(workspace, null)) return undefined
  throw createError(
    'sandbox-unavailable',
    `cannot enforce this workspace's read-only roots, protected paths and caps: ${disabledReason}`,
    'fix the DSH installation, then restart DSH',
  )
}

/**
 * At the start of each turn, logs the roots that are not granted if that list has changed.
 * @param {import('@deepseek-ai/cordis').Context} ctx
 */
export function reportUngrantedRoots(ctx) {
  ctx.on('agent/pre-step', ({ agent: { session }, step }, next) => {
    if (step > 1) return next()
    const { mode, workspaceRoot } = ctx.sandboxPolicy.resolve({ session })
    try {
      const command = getEnforcedWorkspace(workspaceRoot)?.confineCommand(
        [mode, USER_TOOL],
        ['true'],
      )
      logWarning(workspaceRoot, command?.notice ? `mrw: ${command.notice}` : '')
    } catch (error) {
      logError(error)
    }
    return next()
  })
}
