// Keyboard navigation, which DSH's Modal and Menu components do not implement.
import { React } from './api.js'

/**
 * While `active`, listens for keydown in the capture phase, before DSH's listeners.
 * @param {boolean} active
 * @param {(event: KeyboardEvent) => void} listener
 */
export function useKeyListener(active, listener) {
  React.useEffect(() => {
    if (!active) return undefined
    window.addEventListener('keydown', listener, true)
    return () => window.removeEventListener('keydown', listener, true)
  })
}

/**
 * Returns a handler that calls `close` on Escape and stops the event from closing the dialog.
 * @param {() => void} close
 * @returns {(event: import('react').KeyboardEvent | KeyboardEvent) => void}
 */
export const createEscapeHandler = (close) => (event) => {
  if (event.key !== 'Escape') return
  event.stopPropagation()
  close()
}

/** @type {(container: ParentNode | null) => HTMLElement[]} */
export const getFocusableElements = (container) =>
  Array.from(container?.querySelectorAll(':is(button, input, [tabindex]):not(:disabled)') ?? [])

/**
 * Moves the focus within `items` on the arrow keys, Home and End.
 * @param {import('react').KeyboardEvent | KeyboardEvent} event
 * @param {HTMLElement[]} [items] defaults to the focusable descendants of the event's current target
 */
export function moveFocus(
  event,
  items = getFocusableElements(/** @type {Element} */ (event.currentTarget)),
) {
  const index = items.findIndex((item) => item === document.activeElement)
  const target = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: items.length - 1 }[
    event.key
  ]
  if (target === undefined) return
  event.preventDefault()
  items[target]?.focus()
}

/**
 * Focuses the dialog that matches `selector`, traps Tab in it, and restores the focus on unmount.
 * @param {string} selector
 */
export function useFocusTrap(selector) {
  const getTabStops = () =>
    getFocusableElements(document.querySelector(selector)).filter((it) => it.tabIndex >= 0)
  React.useEffect(() => {
    const opener = /** @type {HTMLElement | null} */ (document.activeElement)
    getTabStops()[0]?.focus()
    return () => opener?.focus()
  }, [])
  useKeyListener(true, (event) => {
    if (event.key !== 'Tab' || document.activeElement?.closest('[role=menu]')) return
    const items = event.shiftKey ? getTabStops().reverse() : getTabStops()
    // The focused element may not be a tab stop, such as a tree item after the first.
    const direction = Node[`DOCUMENT_POSITION_${event.shiftKey ? 'PRECEDING' : 'FOLLOWING'}`]
    const focused = document.activeElement
    if (
      focused?.closest(selector) &&
      items.some((it) => focused.compareDocumentPosition(it) & direction)
    )
      return
    event.preventDefault()
    items[0]?.focus()
  })
}
