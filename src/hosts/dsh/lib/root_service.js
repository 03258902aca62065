// The root operations of the panel and the slash command. The session determines the primary.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { homedir } from 'node:os'
import { isAbsolute } from 'node:path'
import { issueCode, redeemCode } from './confirmation_code.js'
import { disabledReason } from './enforcement.js'
import { createError, getErrorInfo, quoteText } from './errors.js'
import { executable } from './executable.js'
import { getWorkspace, USER_TOOL } from './workspace.js'

/**
 * @import { Context } from '@deepseek-ai/cordis'
 * @import { Session } from '@deepseek-ai/dsh-session'
 * @import { Workspace } from './workspace.js'
 * @typedef {Record<string, unknown>} Params
 * @typedef {{workspace: Workspace, mode: string, sessionId: string, params: Params}} Request
 * @typedef {Awaited<ReturnType<typeof listRoots>>} View
 * @typedef {object} Root
 * @property {string} id
 * @property {string | null} path
 * @property {string | null} recordedPath
 * @property {string | null} alias
 * @property {'inherit' | 'read-only' | 'read-write'} access
 * @property {'available' | 'missing' | 'redirected' | 'invalid'} state
 * @property {string} [defect] the validation error; `id` may then be absent or duplicated
 */

/** @type {(request: Request, key: string) => string} */
function getString({ params }, key) {
  const value = params[key]
  if (typeof value === 'string' && value) return value
  throw createError('usage', `"${key}" must be a non-empty string`)
}

/** @type {(request: Request, key: string) => string | undefined} */
const getOptional = (request, key) => (request.params[key] ? getString(request, key) : undefined)

/** @type {(request: Request, method: string, params: object) => Promise<any>} */
const callDaemon = ({ workspace }, method, params) =>
  workspace.sendRequest(method, { ...params, cwd: workspace.primary })

/** @type {(request: Request) => Promise<Root>} resolves `root`: a position, alias, id or path */
const findRoot = (request) => callDaemon(request, 'find', { root: getString(request, 'root') })

/** Serializes updates, so that none runs between another's precondition check and its request. */
let updateQueue = Promise.resolve()

/**
 * Sends a mutating request. With `expected`, fails unless `root` still resolves to that record.
 * @type {(request: Request, method: string, params: object, expected?: Root) => Promise<void>}
 */
function applyUpdate(request, method, params, expected) {
  const update = updateQueue.then(async () => {
    if (expected) {
      const { id, path, access } = await findRoot(request)
      if (id !== expected.id || path !== expected.path || access !== expected.access)
        throw createError('stale', 'the root changed after the request', 'repeat the request')
    }
    await callDaemon(request, method, params)
  })
  updateQueue = update.catch(() => {})
  return update
}

/** @type {(request: Request, description: string, applyChange: () => Promise<void>) => object} */
function requireCode({ workspace, sessionId }, description, applyChange) {
  const location = `in the workspace ${quoteText(workspace.primary)}`
  issueCode(sessionId, `${description} ${location}`, applyChange)
  return { needsCode: true }
}

/** @param {Request} request lists the roots, and whether each is writable in the session's mode */
async function listRoots({ workspace, mode }) {
  /** @param {string | null} directory */
  function isWritable(directory) {
    try {
      workspace.checkWrite([mode, USER_TOOL], `${directory}/new file`)
      return true
    } catch (error) {
      if (getErrorInfo(error).code === 'denied') return false
      throw error
    }
  }
  /** @type {{primary: string, roots: Root[], caps: string[]}} */
  const { primary, roots: records, caps } = await workspace.sendRequest('scope')
  const roots = records.map((root) => ({
    ...root,
    writable: !disabledReason && root.state === 'available' && isWritable(root.recordedPath),
  }))
  const primaryWritable = isWritable(primary)
  return { primary, primaryWritable, roots, caps, mode, home: homedir(), disabledReason }
}

/** @param {Request} request `path` may start with "~" or be relative to the primary */
async function addRoot(request) {
  const { workspace, params } = request
  const input = getString(request, 'path').replace(/^~(?=\/|$)/, homedir)
  const path = isAbsolute(input) ? input : `${workspace.primary}/${input}`
  const access = params.access === undefined ? 'inherit' : getString(request, 'access')
  const root = { path, alias: getOptional(request, 'alias'), access }
  const { changed } = await workspace.sendRequest('add.check', { roots: [root] })
  // The code confirms the canonical path in the prompt, even if `path` later resolves elsewhere.
  const { recordedPath } = changed[0]
  return requireCode(request, `add ${quoteText(recordedPath)} (access: ${access})`, () =>
    applyUpdate(request, 'add', { roots: [{ ...root, recordedPath }] }),
  )
}

/** @param {Request} request */
async function removeRoot(request) {
  const record = await findRoot(request)
  const { caps } = await request.workspace.sendRequest('scope')
  const applyRemoval = () =>
    applyUpdate(request, 'remove', { roots: [request.params.root] }, record)
  // Removing a root that is read-only, for all tools or for one, also removes its deny rule.
  return record.access === 'read-only' || record.defect || caps.length
    ? requireCode(request, `remove ${quoteText(record.path)} and its deny rules`, applyRemoval)
    : applyRemoval()
}

/** @param {Request} request */
async function setAccess(request) {
  const [root, access] = [getString(request, 'root'), getString(request, 'access')]
  if (access === 'read-only') return applyUpdate(request, 'access', { root, access })
  if (access !== 'inherit' && access !== 'read-write') {
    const hint = 'specify inherit, read-only or read-write'
    throw createError('usage', `invalid access level ${quoteText(access)}`, hint)
  }
  const record = await findRoot(request)
  return requireCode(request, `set the access of ${quoteText(record.path)} to ${access}`, () =>
    applyUpdate(request, 'access', { root, access }, record),
  )
}

/** @param {Request} request */
async function revealRoot(request) {
  const { id } = await findRoot(request)
  const argv = ['-w', request.workspace.primary, 'reveal', id]
  // Use no pipes: the file manager would inherit them and keep them open.
  const [status] = await once(spawn(executable, argv, { stdio: 'ignore' }), 'exit')
  if (status !== 0)
    throw createError('reveal-unavailable', 'cannot start a file manager', `run: mrw reveal ${id}`)
}

/** @type {(request: Request, method: string, params: object) => Promise<void>} */
const updateRoot = (request, method, params) =>
  applyUpdate(request, method, { root: getString(request, 'root'), ...params })

/** @type {(request: Request, method: string) => Promise<object>} `root` defaults to the primary */
function browseRoot(request, method) {
  const [root, path, cursor] = ['root', 'path', 'cursor'].map((key) => getOptional(request, key))
  return request.workspace.sendRequest(method, { root, path, cursor })
}

/** @type {Record<string, (request: Request) => Promise<unknown>>} */
const OPERATIONS = {
  list: listRoots,
  add: addRoot,
  remove: removeRoot,
  access: setAccess,
  reveal: revealRoot,
  alias: (request) =>
    updateRoot(request, 'alias', { alias: getOptional(request, 'alias') ?? null }),
  move: (request) => updateRoot(request, 'move', { position: Number(request.params.position) }),
  confirm: (request) => redeemCode(request.sessionId, getString(request, 'code')),
  files: (request) => browseRoot(request, 'files.list'),
  preview: (request) => browseRoot(request, 'files.read'),
}

/** @type {(ctx: Context, session: Session, name: string, params: Params) => Promise<any>} */
export async function runOperation(ctx, session, name, params) {
  if (!Object.hasOwn(OPERATIONS, name))
    throw createError('usage', `unknown endpoint ${quoteText(name)}`)
  const { mode, workspaceRoot } = ctx.sandboxPolicy.resolve({ session })
  const request = { workspace: getWorkspace(workspaceRoot), mode, sessionId: session.id, params }
  return (await OPERATIONS[name](request)) ?? { needsCode: false }
}
