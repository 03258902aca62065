// Handles two cases that the sandbox provider does not cover: DSH skips the provider in full access,
// and a change of the grants may not reach a persistent terminal.
import { HarnessError } from '@deepseek-ai/dsh-llm'
import { SANDBOX_UNAVAILABLE } from '@deepseek-ai/dsh-sandbox'
import { confineCommand, getCurrentCall } from './call_context.js'
import { skipsSandboxProvider, wrapMethod } from './compat.js'
import { getEnforcedWorkspace } from './enforcement.js'
import { formatError } from './errors.js'

/** @import { ToolCall } from './call_context.js' */

/** @param {{argv: readonly string[]}} spec a process to confine by the deny rules in full access */
function applyDenyRules(spec) {
  const call = getCurrentCall()
  if (!call || !skipsSandboxProvider(call)) return spec
  try {
    const command = confineCommand({ ...call.policy, mode: 'danger-full-access' }, spec.argv)
    return command ? { ...spec, argv: command.argv } : spec
  } catch (error) {
    throw new HarnessError(formatError(error), SANDBOX_UNAVAILABLE)
  }
}

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function confineProcesses(ctx) {
  /** @type {Map<{terminate(): Promise<unknown>}, ToolCall>} the call that opened each terminal */
  const terminals = new Map()

  wrapMethod(ctx, ctx.subprocess, 'spawn', (spawn) => (spec) => spawn(applyDenyRules(spec)))
  wrapMethod(ctx, ctx.subprocess, 'spawnTerminal', (spawn) => async (spec) => {
    const call = getCurrentCall()
    const terminal = await spawn(applyDenyRules(spec))
    const removeTerminal = () => terminals.delete(terminal)
    if (call) terminals.set(terminal, call)
    terminal.done.then(removeTerminal, removeTerminal)
    return terminal
  })

  ctx.on('tools/execute', async (_exec, next) => {
    const call = /** @type {ToolCall} */ (getCurrentCall())
    try {
      const workspace = getEnforcedWorkspace(call.policy.workspaceRoot)
      call.grantsKeys = {
        all: workspace?.getGrantsKey(null) ?? '',
        frozen: workspace?.getGrantsKey('frozen') ?? '',
      }
    } catch {
      // The grants are unknown. That counts as a change.
    }
    for (const [terminal, { tool, policy, provider, grantsKeys }] of terminals) {
      const isSameCaller = tool === call.tool && policy.sessionId === call.policy.sessionId
      const scope = provider === 'native' ? 'frozen' : 'all'
      if (!isSameCaller || (grantsKeys && grantsKeys[scope] === call.grantsKeys?.[scope])) continue
      await terminal.terminate()
      call.messages.push(
        "mrw: the workspace's grants changed, so the shell was closed before this command ran. Resend the command.",
      )
    }
    return next()
  })
}
