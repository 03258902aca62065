// The `fs` provider. In a workspace with records, libmrwfence checks and performs each write, and
// this module converts its results and errors to DSH's types. Other calls go to DSH's provider.
import { isUtf8 } from 'node:buffer'
import { constants, readFileSync } from 'node:fs'
import { stat } from 'node:fs/promises'
import { FsError, FsVersion } from '@deepseek-ai/dsh-fs'
import { SandboxedFileSystem } from '@deepseek-ai/dsh-fs-sandbox'
import { getCaller, getCurrentCall } from './call_context.js'
import { getEnforcedWorkspace } from './enforcement.js'
import { formatError, getErrorInfo } from './errors.js'

/**
 * @import { FsErrorCode, FsTarget } from '@deepseek-ai/dsh-fs'
 * @import { SandboxExecutionPolicy } from '@deepseek-ai/dsh-sandbox'
 */

/** @type {Record<string, [FsErrorCode, string]>} DSH's code and message for each mrw error code */
const FS_ERRORS = {
  stale: ['FS_STALE_VERSION', 'file changed since it was read'],
  exists: ['FS_NOT_OBSERVED', 'the file exists and has not been read'],
  missing: ['FS_STALE_VERSION', 'file no longer exists'],
  'not-a-file': ['FS_NOT_REGULAR_FILE', 'not a regular file'],
  'not-a-directory': ['FS_NOT_FOUND', 'a parent path segment is not a directory'],
  'not-text': ['FS_NOT_TEXT', 'not UTF-8 text'],
  'no-match': ['FS_EDIT_NOT_FOUND', 'old_string was not found'],
  ambiguous: [
    'FS_AMBIGUOUS_EDIT',
    'old_string matched several times; provide a more specific old_string or set replace_all to true',
  ],
}

/** @type {(error: unknown, operation: string, target: FsTarget, policy: {mode: string}) => never} */
function throwFsError(error, operation, { displayPath }, { mode }) {
  if (error instanceof FsError) throw error
  const { code } = getErrorInfo(error)
  // DSH's tools replace the message of a denial with a marker, so append mrw's message separately.
  if (code === 'denied') getCurrentCall()?.messages.push(formatError(error))
  const [fsCode, message] =
    code === 'denied'
      ? /** @type {const} */ (['FS_SANDBOX_DENIED', `file access denied under ${mode} mode`])
      : (FS_ERRORS[code] ?? ['FS_IO_ERROR', formatError(error)])
  throw new FsError(`cannot ${operation} "${displayPath}": ${message}`, fsCode, { cause: error })
}

/** @param {string} text */
const normalizeNewlines = (text) => text.replaceAll('\r\n', '\n')

/** @param {Buffer} [bytes] */
const decodeText = (bytes) => normalizeNewlines(new TextDecoder().decode(bytes))

/** @param {FsTarget} target yields undefined if unreadable, which affects only DSH's diff */
function readForDiff({ targetKey }) {
  try {
    // Synchronous, because readFile()'s thread pool round trips cost more than the write.
    return readFileSync(targetKey, { flag: constants.O_RDONLY | constants.O_NONBLOCK })
  } catch {
    return undefined
  }
}

/**
 * Reads the old content for DSH's diff, then calls `write`, which may modify the file in place.
 * @param {FsTarget} target
 * @param {number} sizeLimit a file of this size or more is not read
 * @param {AbortSignal | undefined} signal
 * @param {() => Promise<import('./workspace.js').WriteResult>} write
 */
async function replaceFile(target, sizeLimit, signal, write) {
  const stats = await stat(target.targetKey).catch(() => undefined)
  const old = stats?.isFile() && stats.size < sizeLimit ? readForDiff(target) : undefined
  if (signal?.aborted) throw new FsError('write aborted', 'FS_ABORTED')
  const pendingWrite = write()
  const before = old && isUtf8(old) && !old.includes(0) ? decodeText(old) : null
  const { version, detachedLinkCount } = await pendingWrite
  if (detachedLinkCount)
    getCurrentCall()?.messages.push(
      `"${target.displayPath}" is now a separate file: its other hard links (${detachedLinkCount}) keep the old content`,
    )
  return { version: FsVersion(version), existed: stats !== undefined, old, before }
}

export default class MrwFileSystem extends SandboxedFileSystem {
  /**
   * Checks access before a denied file could be opened for the diff. The write checks it again.
   * @param {string} operation
   * @param {FsTarget} target
   * @param {SandboxExecutionPolicy} policy
   * @returns the workspace, or undefined if DSH enforces the policy
   */
  checkAccess(operation, target, policy) {
    try {
      const workspace = getEnforcedWorkspace(policy.workspaceRoot)
      workspace?.checkWrite(getCaller(policy), target.displayPath)
      return workspace
    } catch (error) {
      return throwFsError(error, operation, target, policy)
    }
  }

  /** @override @type {SandboxedFileSystem['writeText']} */
  async writeText(target, content, expected, signal, policy = this.ctx.sandboxPolicy.resolve()) {
    const workspace = this.checkAccess('write', target, policy)
    if (!workspace) return super.writeText(target, content, expected, signal, policy)

    const maxBytes = this.config.diffBasisMaxBytes
    const sizeLimit = Buffer.byteLength(content) < maxBytes ? maxBytes : 0
    const { version, existed, before } = await replaceFile(target, sizeLimit, signal, () =>
      workspace.writeFile(getCaller(policy), target.displayPath, content, expected ?? {}),
    ).catch((error) => throwFsError(error, 'write', target, policy))
    const after = normalizeNewlines(content)
    return { operation: existed ? 'update' : 'create', version, before, after }
  }

  /** @override @type {SandboxedFileSystem['editText']} */
  async editText(target, edit, expected, signal, policy = this.ctx.sandboxPolicy.resolve()) {
    const workspace = this.checkAccess('edit', target, policy)
    if (!workspace) return super.editText(target, edit, expected, signal, policy)

    const { version, old, before } = await replaceFile(target, Infinity, signal, () =>
      workspace.editFile(getCaller(policy), target.displayPath, edit, expected?.version),
    ).catch((error) => throwFsError(error, 'edit', target, policy))
    const after = decodeText(readForDiff(target))
    return { version, before: before ?? decodeText(old), after }
  }
}
