// The root list: the primary, then each root with its state, its access and its menu.
import { AliasForm } from './forms.js'
import { h, React, t, ui } from './api.js'
import { getFocusableElements, moveFocus, createEscapeHandler, useKeyListener } from './keyboard.js'
import { IconButton, formatPath, escapeControls } from './components.js'

/**
 * @import { MenuEntry } from '@deepseek-ai/dsh-client-ui-primitives'
 * @import { View } from '../lib/root_service.js'
 * @import { SendUpdate } from './panel.js'
 * @typedef {View['roots'][number]} Root
 * @typedef {MenuEntry & {run?: () => unknown}} Command
 * @typedef {object} ListProps
 * @property {View} view
 * @property {Root} [selected] undefined selects the primary
 * @property {SendUpdate} sendUpdate
 * @property {(id?: string) => void} onSelect
 * @property {(text: string) => void} onStatus
 */

const ACCESS_LEVELS = /** @type {const} */ (['inherit', 'read-only', 'read-write'])

/**
 * Returns the root's id, or its position if the record is invalid and may lack a unique id.
 * @type {(root: Root, view: View) => string}
 */
export const getRootReference = (root, view) =>
  root.defect ? `${view.roots.indexOf(root) + 1}` : root.id

/** @param {{name: string, commands: Command[], selectedId?: string}} props */
function RowMenu({ name, commands, selectedId }) {
  const [anchor, setAnchor] = React.useState(/** @type {HTMLElement | null} */ (null))
  const open = anchor !== null
  const getItems = () => getFocusableElements(document.querySelector('body > [role=menu]'))
  function closeMenu() {
    anchor?.focus()
    setAnchor(null)
  }
  React.useLayoutEffect(() => {
    // The menu is hidden until layout. A microtask runs after that and before the next key event.
    if (open) queueMicrotask(() => getItems()[0]?.focus())
  }, [open])
  useKeyListener(open, (event) => {
    if (event.key === 'Tab') closeMenu()
    createEscapeHandler(closeMenu)(event)
    moveFocus(event, getItems())
  })
  return h(ui.Menu, {
    open,
    portal: true,
    dense: true,
    align: 'end',
    items: commands,
    selectedId,
    onClose: closeMenu,
    onSelect(id) {
      closeMenu()
      commands.find((command) => command.id === id)?.run?.()
    },
    anchor: h(IconButton, {
      label: t('actionsFor', { name }),
      icon: h(ui.IconEllipsisOutline16),
      'aria-haspopup': 'menu',
      'aria-expanded': open,
      onClick: (event) => setAnchor(open ? null : event.currentTarget),
    }),
  })
}

/**
 * @param {Root} root
 * @param {ListProps} props
 * @param {() => void} startRename
 * @returns {Command[]}
 */
function createRootCommands(root, { view, sendUpdate }, startRename) {
  const position = view.roots.indexOf(root) + 1
  /** @type {(endpoint: string, payload?: object) => () => unknown} */
  const bindUpdate = (endpoint, payload) => () =>
    sendUpdate(endpoint, { root: getRootReference(root, view), ...payload })
  /** @type {(id: 'moveUp' | 'moveDown', target: number) => Command} */
  const createMoveCommand = (id, target) => ({
    id,
    label: t(id),
    disabled: target < 1 || target > view.roots.length,
    run: bindUpdate('move', { position: target }),
  })
  return [
    {
      id: 'reveal',
      label: t('reveal'),
      disabled: root.state !== 'available',
      run: bindUpdate('reveal'),
    },
    { id: 'rename', label: t('rename'), run: startRename },
    createMoveCommand('moveUp', position - 1),
    createMoveCommand('moveDown', position + 1),
    { type: 'separator', id: 'before-access' },
    { type: 'label', id: 'access', text: t('access') },
    ...ACCESS_LEVELS.map((access) => ({
      id: access,
      label: t(`access.${access}`),
      run: access === root.access ? undefined : bindUpdate('access', { access }),
    })),
    { type: 'separator', id: 'before-remove' },
    { id: 'remove', label: t('remove'), danger: true, run: bindUpdate('remove') },
  ]
}

/** @param {{state: Root['state'], writable: boolean}} props */
function StatusBadge({ state, writable }) {
  const granted = state === 'available'
  const severity = granted ? 'done' : state === 'missing' ? 'warning' : 'error'
  return h(
    ui.Pill,
    { className: 'mrw-badge' },
    (writable || !granted) && h(ui.StateDot, { state: severity, size: 8 }),
    granted ? t(writable ? 'writable' : 'readOnly') : t(`state.${state}`),
  )
}

/** @param {ListProps & {root?: Root}} props `root` is undefined in the primary's row */
function RootRow({ root, ...props }) {
  const { view, selected, sendUpdate, onSelect, onStatus } = props
  const [renaming, setRenaming] = React.useState(false)
  const [wasRenaming, setWasRenaming] = React.useState(false)
  const path = root ? (root.path ?? '') : view.primary
  const name = escapeControls(root?.alias ?? (path.split('/').at(-1) || '?'))

  if (root && renaming) {
    const onDone = () => {
      setRenaming(false)
      setWasRenaming(true)
    }
    const form = h(AliasForm, {
      id: getRootReference(root, view),
      name,
      alias: root.alias,
      sendUpdate,
      onDone,
    })
    return h('li', { className: 'mrw-row mrw-renaming' }, form)
  }

  const copyPath = async () => (await ui.writeClipboard(path)) && onStatus(t('copied'))
  const commands = [
    { id: 'copy', label: t('copyPath'), run: copyPath },
    ...(root ? createRootCommands(root, props, () => setRenaming(true)) : []),
  ]
  const current = root === selected
  return h(
    'li',
    { className: 'mrw-row' },
    h(
      'button',
      {
        className: 'mrw-select',
        'aria-current': current,
        autoFocus: wasRenaming,
        onClick: () => onSelect(root && getRootReference(root, view)),
      },
      h(current ? ui.IconFolderOpen16 : ui.IconFolderClose16),
      h(
        'span',
        { className: 'mrw-names', title: escapeControls(path) },
        h('span', { className: 'mrw-name' }, name),
        h('span', { className: 'mrw-path' }, h('bdi', null, formatPath(path, view.home))),
      ),
      h(StatusBadge, root ?? { state: 'available', writable: view.primaryWritable }),
    ),
    h(RowMenu, { name, commands, selectedId: root?.access }),
  )
}

/** @param {ListProps} props */
export function RootList(props) {
  const { roots, caps } = props.view
  /** @param {import('react').KeyboardEvent} event */
  function onKeyDown(event) {
    if (!document.activeElement?.matches('.mrw-select')) return
    moveFocus(event, Array.from(event.currentTarget.querySelectorAll('.mrw-select')))
  }
  const rows = roots.map((root) =>
    h(RootRow, { key: getRootReference(root, props.view), ...props, root }),
  )
  return h(
    'div',
    { className: 'mrw-roots', onKeyDown },
    h('h3', null, t('primary')),
    h('ul', { 'aria-label': t('primary') }, h(RootRow, props)),
    h('h3', null, t('additional')),
    h('ul', { 'aria-label': t('additional') }, rows),
    !roots.length && h('p', { className: 'mrw-note' }, t('noRoots')),
    caps.length > 0 && h('p', { className: 'mrw-note' }, t('capped', { tools: caps.join(', ') })),
  )
}
