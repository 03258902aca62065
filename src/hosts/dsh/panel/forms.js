// The panel's single-field forms: a path to add, a one-time code, and an alias.
import { h, React, t, ui } from './api.js'
import { createEscapeHandler } from './keyboard.js'

/** @import { SendUpdate } from './panel.js' */

/**
 * A text field with two buttons, which default to Cancel and Confirm.
 * @param {object} props
 * @param {string} props.label
 * @param {import('react').ComponentProps<typeof ui.Input>} props.input
 * @param {(value: string) => unknown} props.onSubmit
 * @param {() => void} [props.onCancel]
 * @param {() => void} [props.onBrowse] changes the buttons to Browse and Add
 */
function TextForm({ label, input, onSubmit, onCancel, onBrowse }) {
  /** @param {import('react').FormEvent<HTMLFormElement>} event */
  function handleSubmit(event) {
    event.preventDefault()
    onSubmit(String(new FormData(event.currentTarget).get('line')).trim())
  }
  const defaults = { name: 'line', autoComplete: 'off', spellCheck: false }
  const onKeyDown = onCancel && createEscapeHandler(onCancel)
  const [secondary, primary] = onBrowse ? [t('browse'), t('add')] : [t('cancel'), t('confirm')]
  return h(
    'form',
    { className: 'mrw-form', onSubmit: handleSubmit, onKeyDown },
    h(ui.Input, { className: 'mrw-input', 'aria-label': label, ...defaults, ...input }),
    h(ui.Button, { variant: 'outline', size: 'sm', onClick: onBrowse ?? onCancel }, secondary),
    h(ui.Button, { variant: 'primary', size: 'sm', type: 'submit' }, primary),
  )
}

/** @param {{sendUpdate: SendUpdate, onBrowse: () => void}} props */
export const AddForm = ({ sendUpdate, onBrowse }) =>
  h(TextForm, {
    label: t('path'),
    input: { placeholder: t('pathExample') },
    onSubmit: (path) => (path ? sendUpdate('add', { path }) : onBrowse()),
    onBrowse,
  })

/** @param {{sendUpdate: SendUpdate, onCancel: () => void}} props */
export function CodeForm({ sendUpdate, onCancel }) {
  const form = h(TextForm, {
    label: t('code'),
    input: { placeholder: 'XXXX-XXXX', autoFocus: true, required: true },
    onSubmit: (code) => sendUpdate('confirm', { code }),
    onCancel,
  })
  return h(React.Fragment, null, h('p', { className: 'mrw-note mrw-prompt' }, t('codeHint')), form)
}

/** @param {{id: string, name: string, alias: string | null, sendUpdate: SendUpdate, onDone: () => void}} props */
export const AliasForm = ({ id, name, alias: currentAlias, sendUpdate, onDone }) =>
  h(TextForm, {
    label: t('aliasFor', { name }),
    input: { defaultValue: currentAlias ?? '', placeholder: name, autoFocus: true },
    onSubmit: async (alias) => (await sendUpdate('alias', { root: id, alias })) && onDone(),
    onCancel: onDone,
  })
