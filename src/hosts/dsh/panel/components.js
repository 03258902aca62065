// Components, hooks and formatting functions that the panel's modules share.
import { h, React, t, ui } from './api.js'
import { en } from './locales.js'

/**
 * @import { ReactNode } from 'react'
 * @import { ErrorInfo } from '../lib/errors.js'
 */

/** @param {string} text a path or name, whose control and bidi characters are percent-encoded */
export const escapeControls = (text) =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, encodeURIComponent)

/** @type {(path: string, home: string) => string} */
export const formatPath = (path, home) =>
  escapeControls(`${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path)

/** @type {(className: string, ...children: ReactNode[]) => ReactNode} */
export const createDiv = (className, ...children) => h('div', { className }, ...children)

/** @param {{label: string, icon: ReactNode} & import('react').ButtonHTMLAttributes<HTMLButtonElement>} props */
export const IconButton = ({ label, ...rest }) =>
  h(ui.Button, { size: 'sm', className: 'mrw-icon', title: label, 'aria-label': label, ...rest })

/** @param {{title?: string, text: string}} props */
export const EmptyState = ({ title, text }) =>
  createDiv('mrw-empty', title && h('strong', null, title), h('span', null, text))

/** @param {{title: string, detail: string, hint?: string}} props */
export const Alert = ({ title, detail, hint }) =>
  h(
    'div',
    { className: 'mrw-alert', role: 'alert' },
    h(ui.IconWarningOutline16),
    h('div', null, h('strong', null, title), h('p', null, detail), hint && h('p', null, hint)),
  )

/** @param {{error: ErrorInfo}} props shown as a translated title above mrw's message and hint */
export function ErrorAlert({ error: { code, message, hint } }) {
  const key = /** @type {keyof typeof en} */ (`error.${code}`)
  return h(Alert, { title: t(key in en ? key : 'error.other'), detail: message, hint })
}

/** @param {{error?: ErrorInfo}} props shown in place of content that is loading or failed to load */
export const Placeholder = ({ error }) =>
  error ? createDiv('mrw-empty', h(ErrorAlert, { error })) : h(EmptyState, { text: t('loading') })

/**
 * Returns the latest result of `load`, which runs when `dependencies` change. With `pollMs`, it also
 * runs at that interval while the page is visible, and an unchanged result causes no render.
 * @template Value
 * @param {() => Promise<Value>} load
 * @param {unknown[]} dependencies
 * @param {number} [pollMs]
 * @returns {{value?: Value, error?: ErrorInfo}}
 */
export function useAsyncResult(load, dependencies, pollMs) {
  const [result, setResult] = React.useState({})
  React.useEffect(() => {
    let active = true
    async function updateResult() {
      if (!active) return
      if (!pollMs || !document.hidden) {
        const [settled] = await Promise.allSettled([load()])
        const next = 'value' in settled ? { value: settled.value } : { error: settled.reason }
        const json = pollMs && JSON.stringify(next)
        if (active) setResult((old) => (json && json === JSON.stringify(old) ? old : next))
      }
      if (pollMs) setTimeout(updateResult, pollMs)
    }
    updateResult()
    return () => void (active = false)
  }, dependencies)
  return result
}
