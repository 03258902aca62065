// The current tool call. DSH passes its providers the mode but not the tool name, so the call is
// stored in an AsyncLocalStorage. It also collects mrw's messages for the tool result.
import { AsyncLocalStorage } from 'node:async_hooks'
import { IN_PROCESS_TOOLS } from './compat.js'
import { disabledReason, getEnforcedWorkspace, hasDenyRules } from './enforcement.js'
import { createError, formatError } from './errors.js'

/**
 * @import { SandboxExecutionPolicy } from '@deepseek-ai/dsh-sandbox'
 * @typedef {object} ToolCall
 * @property {string} tool
 * @property {Record<string, unknown>} args
 * @property {SandboxExecutionPolicy} policy the session's policy, before any escalation
 * @property {string[]} messages lines to append to the tool result
 * @property {{all: string, frozen: string}} [grantsKeys] the grants at the start of the call
 * @property {string} [provider] mrw's provider for the most recent command of the call
 */

/** @type {AsyncLocalStorage<ToolCall>} */
const storage = new AsyncLocalStorage()

export const getCurrentCall = () => storage.getStore()

/** @type {(policy: {mode: string}) => import('./workspace.js').Caller} */
export const getCaller = ({ mode }) => [mode, getCurrentCall()?.tool ?? null]

/**
 * Returns undefined if mrw does not enforce the workspace.
 * @param {{mode: string, workspaceRoot: string}} policy
 * @param {readonly string[]} argv
 */
export function confineCommand(policy, argv) {
  const call = getCurrentCall()
  const workspace = getEnforcedWorkspace(policy.workspaceRoot)
  const command = workspace?.confineCommand(getCaller(policy), argv)
  if (call) call.provider = command?.provider
  return command
}

/** @param {ToolCall} call throws if the call could bypass a deny rule */
function assertEnforceable({ tool, policy }) {
  // While the bundle is disabled another plugin may supply the providers, so check every tool.
  if (!disabledReason && !IN_PROCESS_TOOLS.has(tool)) return
  const workspace = getEnforcedWorkspace(policy.workspaceRoot)
  if (workspace && hasDenyRules(workspace, tool))
    throw createError(
      'sandbox-unavailable',
      `${tool} runs code inside DSH, where read-only roots and protected paths cannot be enforced`,
      'use the file tools and bash, in a session with the standard preset',
    )
}

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function trackToolCalls(ctx) {
  /** @type {WeakMap<object, ToolCall>} */
  const calls = new WeakMap()

  /** @type {(exec: Readonly<import('@deepseek-ai/dsh-tools').ToolExecution>) => ToolCall} */
  const createCall = (exec) => ({
    tool: exec.name,
    args: Object(exec.arguments),
    policy: ctx.sandboxPolicy.resolve({ session: exec.agent?.session }),
    messages: [],
  })

  ctx.tools.guard((exec) => {
    try {
      return void assertEnforceable(createCall(exec))
    } catch (error) {
      return formatError(error)
    }
  })

  ctx.on('tools/execute', (exec, next) => {
    const call = createCall(exec)
    calls.set(exec, call)
    return storage.run(call, next)
  })

  ctx.on('tools/post-execute', async (exec, result, next) => {
    const decision = await next()
    const text = calls.get(exec)?.messages.join('\n')
    if (!text || decision.kind !== 'accept' || 'value' in decision) return decision
    const content = decision.content ?? result.content
    return { ...decision, content: [...content, { type: 'text', text: `\n${text}` }] }
  })
}
