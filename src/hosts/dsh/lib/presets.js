// An agent preset, such as `minimal`, may provide its own file system, which DSH does not fence. In
// a workspace with records, its writes are redirected to the bundle's provider.
import { HarnessError } from '@deepseek-ai/dsh-llm'
import { getCurrentCall } from './call_context.js'
import { wrapMethod } from './compat.js'
import { getEnforcedWorkspace } from './enforcement.js'
import { formatError, getErrorInfo } from './errors.js'

/** Returns the policy of the current call, or undefined if DSH enforces it. */
function getEnforcedPolicy() {
  const policy = getCurrentCall()?.policy
  try {
    return policy && getEnforcedWorkspace(policy.workspaceRoot) && policy
  } catch (error) {
    throw new HarnessError(formatError(error), 'FS_IO_ERROR')
  }
}

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function fencePresets(ctx) {
  const fencedFileSystems = new WeakSet()

  ctx.on('tools/execute', ({ agent }, next) => {
    const presetFs = agent && ctx.get('agentPresets')?.serviceFor(agent, 'fs')
    if (!presetFs || fencedFileSystems.has(presetFs)) return next()
    fencedFileSystems.add(presetFs)
    for (const method of ['writeText', 'editText'])
      wrapMethod(ctx, presetFs, method, (original) => async (...args) => {
        const policy = getEnforcedPolicy()
        if (!policy) return original(...args)
        args[4] ??= policy
        try {
          return await Object(ctx.fs)[method](...args)
        } catch (error) {
          // Tools that expect an unfenced file system mishandle an FsError with this code.
          const { code, message } = getErrorInfo(error)
          throw code === 'FS_SANDBOX_DENIED' ? new HarnessError(message, code) : error
        }
      })
    return next()
  })
}
