// A typed wrapper of the addon. Each method calls one libmrwfence function.
import { createRequire } from 'node:module'
import { executable } from './executable.js'

const addon = createRequire(import.meta.url)('../mrw.node')

/** The tool name for the user's own operations, to which no cap applies. */
export const USER_TOOL = ''

/**
 * @typedef {[mode: string, tool: string | null]} Caller a null tool gets the strictest cap
 * @typedef {{version: string, detachedLinkCount: number}} WriteResult
 * @typedef {{oldString: string, newString: string, replaceAll?: boolean}} Edit
 * @typedef {{id: string | null, root: string, path: string}} Owner the primary has a null id
 * @typedef {object} ConfinedCommand the fields of mrw_command
 * @property {string[]} argv
 * @property {string} provider
 * @property {boolean} full
 * @property {string[]} denialSignatures
 * @property {string[]} failureSignatures
 * @property {number} failureStatus
 * @property {string | null} notice
 */

/** @type {Map<string, ReturnType<typeof openWorkspace>>} keyed by primary */
const workspaces = new Map()

/** @param {string} primary */
export const getWorkspace = (primary) => workspaces.getOrInsertComputed(primary, openWorkspace)

/** @param {string} primary */
function openWorkspace(primary) {
  const handle = addon.open(primary, executable)
  /** @type {(name: string, ...args: (string | null)[]) => any} */
  function callBinding(name, ...args) {
    const json = addon[name](handle, args)
    return typeof json === 'string' ? JSON.parse(json) : json.then(JSON.parse)
  }
  return {
    primary,
    /** @type {() => boolean} */
    hasRecords: () => callBinding('hasRecords'),
    /**
     * Returns a string that changes with the grants, but not with aliases or record order.
     * @param {'frozen' | null} scope 'frozen' omits the grants that a native command follows
     */
    getGrantsKey: (scope) => callBinding('grants', scope).map(JSON.stringify).sort().join(),
    /** @type {(caller: Caller, path: string) => void} throws unless `path` is writable */
    checkWrite: (caller, path) => callBinding('check', ...caller, path),
    /** @type {(caller: Caller, path: string, content: string, guard: {version?: string, kind?: string}) => Promise<WriteResult>} */
    writeFile(caller, path, content, { version, kind }) {
      const flag = kind === 'createIfAbsent' ? 'create-only' : null
      return callBinding('write', ...caller, path, version ?? null, flag, content)
    },
    /** @type {(caller: Caller, path: string, edit: Edit, version?: string) => Promise<WriteResult>} */
    editFile(caller, path, { oldString, newString, replaceAll }, version) {
      const flag = replaceAll ? 'replace-all' : null
      return callBinding('edit', ...caller, path, version ?? null, flag, oldString, newString)
    },
    /** @type {(caller: Caller, argv: readonly string[]) => ConfinedCommand} */
    confineCommand: (caller, argv) => callBinding('confine', ...caller, ...argv),
    /** @type {(caller: Caller) => string} */
    getTopology: (caller) => callBinding('topology', ...caller),
    /** @type {(ledger: string, paths: Set<string>) => Promise<{text: string, ledger: string}>} */
    getInstructions: (ledger, paths) => callBinding('instructions', ledger, ...paths),
    /** @type {(path: string) => Promise<Owner>} */
    findOwner: (path) => callBinding('route', path),
    /** @type {(method: string, params?: object) => Promise<any>} calls an RPC method of the daemon */
    sendRequest: (method, params = {}) => callBinding('request', method, JSON.stringify(params)),
  }
}

/** @typedef {ReturnType<typeof getWorkspace>} Workspace */
