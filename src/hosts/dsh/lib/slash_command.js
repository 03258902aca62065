// The /workspace-folders command. It uses the same web API as the panel, so it requires the same
// one-time codes.
import { parseArgs } from 'node:util'
import { createError, formatError, getErrorInfo, quoteText } from './errors.js'
import { runOperation } from './root_service.js'

/** @type {Record<string, Record<string, string>>} positional parameters and their usage names */
const SUBCOMMANDS = {
  list: {},
  add: { path: 'PATH' },
  remove: { root: 'ROOT' },
  alias: { root: 'ROOT', alias: '[NAME]' },
  move: { root: 'ROOT', position: 'POSITION' },
  access: { root: 'ROOT', access: 'LEVEL' },
  reveal: { root: 'ROOT' },
  confirm: { code: 'CODE' },
}

const ADD_OPTIONS = /** @type {const} */ ({ alias: { type: 'string' }, access: { type: 'string' } })

const USAGE = Object.entries(SUBCOMMANDS)
  .map(([name, parameters]) => [name, ...Object.values(parameters)].join(' '))
  .join(' | ')
  .replace('add PATH', '$& [--alias A] [--access L]')

/** @param {string} input space-separated arguments; one that contains a space is quoted */
function parseCommand(input) {
  const matches = input.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)
  const [name = 'list', ...args] = matches.map((match) => match[1] ?? match[2] ?? match[0])
  try {
    if (!Object.hasOwn(SUBCOMMANDS, name)) throw new Error(`unknown subcommand ${quoteText(name)}`)
    const { positionals, values } =
      name === 'add'
        ? parseArgs({ args, options: ADD_OPTIONS, allowPositionals: true })
        : { positionals: args, values: {} }
    const expected = Object.values(SUBCOMMANDS[name])
    const requiredCount = expected.filter((label) => !label.startsWith('[')).length
    if (positionals.length < requiredCount || positionals.length > expected.length)
      throw new Error(`${name} takes ${expected.join(' ') || 'no argument'}; quote spaces`)
    const entries = Object.keys(SUBCOMMANDS[name]).map((key, index) => [key, positionals[index]])
    return { name, params: { ...values, ...Object.fromEntries(entries) } }
  } catch (error) {
    // The sentences of a parseArgs() error after the first do not apply to this command.
    const [message] = getErrorInfo(error).message.split('. ')
    throw createError('usage', message, `/workspace-folders ${USAGE}`)
  }
}

/** @param {import('./root_service.js').View} view */
function formatView({ primary, primaryWritable, roots, disabledReason }) {
  /** @param {boolean} writable */
  const formatAccess = (writable) => (writable ? 'writable' : 'read-only')
  const lines = roots.map(({ path, alias, access, state, writable }, index) => {
    const status = state === 'available' ? formatAccess(writable) : `${state}, not granted`
    return `${index + 1}. ${quoteText(path)}${alias ? ` (${alias})` : ''}: ${status} [${access}]`
  })
  return [
    ...(disabledReason ? [`No additional root is granted: ${disabledReason}`] : []),
    `Primary ${quoteText(primary)}: ${formatAccess(primaryWritable)}`,
    ...(lines.length ? lines : ['No additional roots. Add one with /workspace-folders add PATH']),
  ].join('\n')
}

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function registerCommand(ctx) {
  ctx.commands.register({
    name: 'workspace-folders',
    description: 'List or change the folders that this workspace may write',
    input: { hint: Object.keys(SUBCOMMANDS).join(' | ') },
    async handler({ agent: { session }, rawInput }) {
      try {
        const { name, params } = parseCommand(rawInput)
        const result = await runOperation(ctx, session, name, params)
        const text = result.needsCode
          ? 'The terminal that runs DSH shows a code. Send: /workspace-folders confirm CODE'
          : formatView(name === 'list' ? result : await runOperation(ctx, session, 'list', {}))
        return { kind: 'success', text }
      } catch (error) {
        return { kind: 'error', text: formatError(error) }
      }
    },
  })
}
