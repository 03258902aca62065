// The directory picker. DSH provides either a directory listing or the desktop's native dialog.
import { ctx, h, React, t, ui } from './api.js'
import { getFocusableElements, moveFocus, createEscapeHandler } from './keyboard.js'
import {
  createDiv,
  EmptyState,
  ErrorAlert,
  IconButton,
  formatPath,
  useAsyncResult,
  escapeControls,
} from './components.js'

/** @typedef {{entries: {name: string, path: string, hidden: boolean}[]}} Listing */

/** @param {string} path */
const getParentPath = (path) => path.slice(0, path.lastIndexOf('/')) || '/'

/**
 * @param {object} props
 * @param {import('../lib/root_service.js').View} props.view
 * @param {import('./panel.js').SendUpdate} props.sendUpdate
 * @param {() => void} props.onClose
 */
export function DirectoryPicker({ view, sendUpdate, onClose }) {
  const [directory, setDirectory] = React.useState(getParentPath(view.primary))
  const list = React.useRef(/** @type {HTMLDivElement | null} */ (null))

  /** @returns {Promise<Listing | undefined>} */
  async function loadListing() {
    try {
      return await ctx.workspaces.listDirectory(directory)
    } catch (error) {
      if (Object(error).rpcError?.code !== 'directory-picker-unavailable') throw error
    }
    const path = await ctx.workspaces.pickDirectory()
    if (path) await sendUpdate('add', { path })
    return void onClose()
  }
  const { value, error } = useAsyncResult(loadListing, [directory])
  React.useLayoutEffect(() => list.current?.focus(), [directory])
  React.useLayoutEffect(() => {
    // Focus the first entry only if the user did not move the focus while the listing loaded.
    if (document.activeElement === list.current) getFocusableElements(list.current)[0]?.focus()
  }, [value])

  const entries = (value?.entries ?? [])
    .filter(({ hidden }) => !hidden)
    .map(({ name, path }) =>
      h(
        'button',
        { key: path, className: 'mrw-node', onClick: () => setDirectory(path) },
        h(ui.IconFolderClose16),
        h('span', { className: 'mrw-name' }, escapeControls(name)),
      ),
    )
  const addDirectory = async () => (await sendUpdate('add', { path: directory })) && onClose()

  return h(
    'section',
    {
      className: 'mrw-picker',
      'aria-label': t('pickerTitle'),
      onKeyDown: createEscapeHandler(onClose),
    },
    createDiv(
      'mrw-form',
      h(IconButton, {
        label: t('pickerUp'),
        icon: h(ui.IconChevronUpOutline14),
        disabled: directory === '/',
        onClick: () => setDirectory(getParentPath(directory)),
      }),
      h('span', { className: 'mrw-name' }, formatPath(directory, view.home)),
    ),
    h(
      'div',
      { ref: list, className: 'mrw-tree', tabIndex: -1, onKeyDown: moveFocus },
      error && h(ErrorAlert, { error }),
      entries,
      !error && !entries.length && h(EmptyState, { text: t(value ? 'pickerEmpty' : 'loading') }),
    ),
    createDiv(
      'mrw-form mrw-end',
      h(ui.Button, { variant: 'outline', size: 'sm', onClick: onClose }, t('cancel')),
      h(ui.Button, { variant: 'primary', size: 'sm', onClick: addDirectory }, t('pick')),
    ),
  )
}
