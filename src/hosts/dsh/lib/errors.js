// Errors with mrw's code and hint, and the escaping of untrusted text in messages.

/** @typedef {{code: string, message: string, hint: string}} ErrorInfo */

/** @type {(code: string, message: string, hint?: string) => Error} */
export const createError = (code, message, hint = '') =>
  Object.assign(new Error(message), { code, hint })

/** @param {unknown} error from the addon, from createError(), or any other thrown value */
export function getErrorInfo(error) {
  const { code = 'io', message = String(error), hint = '' } = /** @type {ErrorInfo} */ (error)
  return { code, message, hint }
}

/** @param {unknown} error to format as the mrw command prints it */
export function formatError(error) {
  const { code, message, hint } = getErrorInfo(error)
  return `mrw: ${code}: ${message}${hint && `\nhint: ${hint}`}`
}

/** @param {string | null} text a path or alias to quote, with control characters escaped */
export const quoteText = (text) =>
  JSON.stringify(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, encodeURIComponent)
