// Adds the topology to DSH's runtime context, and the instruction files of additional roots to the
// conversation as user-role messages.
import { resolve } from 'node:path'
import { createUserMessage } from '@deepseek-ai/dsh-llm'
import { FILE_TOOLS } from './compat.js'
import { disabledReason, findWorkspace, getEnforcedWorkspace, logError } from './enforcement.js'
import { USER_TOOL } from './workspace.js'

/**
 * @import { Context } from '@deepseek-ai/cordis'
 * @import { Session } from '@deepseek-ai/dsh-session'
 * @typedef {{ledger: string, deliveries: number}} Checkpoint a ledger and its message count. Each
 *   message stores one, so a resumed or forked session can restore it from the session log.
 * @typedef {object} SessionState
 * @property {Set<string>} accessedPaths the files that tools used since the last step
 * @property {{base: string, ledger: string}} [unlogged] a ledger update that produced no message
 */

/** @param {Context} ctx */
export function registerTopology(ctx) {
  /** @param {{agent?: {session: Session}}} context */
  function getTopology({ agent }) {
    if (!agent) return ''
    const { mode, workspaceRoot } = ctx.sandboxPolicy.resolve({ session: agent.session })
    try {
      return getEnforcedWorkspace(workspaceRoot)?.getTopology([mode, USER_TOOL]).trimEnd() ?? ''
    } catch (error) {
      logError(error)
      return ''
    }
  }

  // DSH expands templates in a context but not in a variable's value, and a path may contain "{{".
  ctx.systemPrompt.variable('mrw_topology', getTopology)
  ctx.systemPrompt.context({
    name: 'mrw:topology',
    order: 111,
    text: (context) => getTopology(context) && '{{mrw_topology}}',
  })
}

/** @param {Session} session yields an empty checkpoint if compaction removed any mrw message */
function findLastCheckpoint(session) {
  const checkpoints = session.surface.nodes.flatMap((seq) => {
    const event = session.events[seq]
    const source = event.type === 'user/message' ? event.data.source : {}
    return 'mrw' in source ? [/** @type {Checkpoint} */ (source.mrw)] : []
  })
  const last = checkpoints.at(-1)
  return last && last.deliveries <= checkpoints.length ? last : { ledger: '', deliveries: 0 }
}

/** @param {Context} ctx */
export function injectInstructions(ctx) {
  /** @type {WeakMap<Session, SessionState>} */
  const states = new WeakMap()
  /** @param {Session} session */
  const getState = (session) => states.getOrInsert(session, { accessedPaths: new Set() })

  ctx.on('tools/result', ({ agent, name, arguments: args }, result) => {
    const path = Object(args).file_path
    if (agent && !result.isError && FILE_TOOLS.has(name) && typeof path === 'string')
      getState(agent.session).accessedPaths.add(resolve(agent.session.header.cwd ?? '', path))
  })

  /** @param {Session} session */
  async function createMessage(session) {
    // Not getEnforcedWorkspace(): the last root's revocation is sent when no records remain.
    const workspace = findWorkspace(ctx.sandboxPolicy.resolve({ session }).workspaceRoot)
    if (!workspace) return undefined
    const state = getState(session)
    const { ledger: base, deliveries } = findLastCheckpoint(session)
    const previous = state.unlogged?.base === base ? state.unlogged.ledger : base
    const { text, ledger } = await workspace.getInstructions(previous, state.accessedPaths)
    state.accessedPaths.clear()
    state.unlogged = text ? undefined : { base, ledger }
    if (!text) return undefined
    const mrw = { ledger, deliveries: deliveries + 1 }
    return createUserMessage({
      content: [{ type: 'text', text }],
      source: { kind: 'plugin', plugin: 'mrw', form: 'instructions', ...{ mrw } },
    })
  }

  ctx.on('agent/pre-step', async ({ agent: { session }, step }, next) => {
    const decision = await next()
    // DSH sends no model request for a turn whose first step has no message.
    if (disabledReason || decision.kind !== 'enter' || (step === 1 && !decision.messages.length))
      return decision
    const message = await createMessage(session).catch(logError)
    return message ? { ...decision, messages: [...decision.messages, message] } : decision
  })
}
