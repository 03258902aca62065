// One-time codes for changes that may add write access. DSH's web API is unauthenticated and
// reachable by confined commands, so such a change requires a code that is printed only on DSH's
// controlling terminal. Standard error is unsuitable: it may be a log file, and reads are not fenced.
import { randomInt } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { createError } from './errors.js'

const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ'
const CODE_LENGTH = 8
const LIFETIME_MINUTES = 5
const MAX_PENDING_CHANGES = 16
const MAX_FAILED_ATTEMPTS = 5
const CLI_HINT = 'modify the roots with the mrw command'

/**
 * @typedef {() => Promise<unknown>} Change
 * @type {Map<string, {sessionId: string, applyChange: Change, failedAttempts: number}>} by code
 */
const pendingChanges = new Map()

/**
 * Prints a new code. `applyChange` runs when the session `sessionId` submits that code.
 * @type {(sessionId: string, description: string, applyChange: Change) => void}
 */
export function issueCode(sessionId, description, applyChange) {
  if (pendingChanges.size >= MAX_PENDING_CHANGES)
    throw createError('too-many-codes', `${MAX_PENDING_CHANGES} codes are pending`, CLI_HINT)
  const letters = Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)])
  const code = letters.join('')
  const prompt =
    `\nmrw: web request to ${description}\n` +
    `mrw: if you sent the request, enter the code ${code.slice(0, 4)}-${code.slice(4)} ` +
    `in the browser within ${LIFETIME_MINUTES} minutes\n`
  try {
    writeFileSync('/dev/tty', prompt, { flag: 'r+' })
  } catch {
    throw createError('no-terminal', 'DSH has no terminal to print a one-time code on', CLI_HINT)
  }
  pendingChanges.set(code, { sessionId, applyChange, failedAttempts: 0 })
  setTimeout(() => pendingChanges.delete(code), LIFETIME_MINUTES * 60_000).unref()
}

/** @type {(sessionId: string, input: string) => Promise<void>} */
export async function redeemCode(sessionId, input) {
  const code = input.toUpperCase().replace(/[\s-]/g, '').replace(/O/g, '0').replace(/[IL]/g, '1')
  const change = pendingChanges.get(code)
  if (change?.sessionId === sessionId && change.failedAttempts < MAX_FAILED_ATTEMPTS) {
    pendingChanges.delete(code)
    return void (await change.applyChange())
  }
  // An invalidated code stays in the map until it expires, which limits the brute-force rate.
  for (const other of pendingChanges.values())
    if (other.sessionId === sessionId) other.failedAttempts++
  const hint = "enter the code from DSH's terminal, or request the change again"
  throw createError('wrong-code', 'the code is incorrect, already used or expired', hint)
}
