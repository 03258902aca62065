// The file browser for one root: a lazily loaded tree and a text preview.
import { h, React, t, ui } from './api.js'
import { moveFocus } from './keyboard.js'
import {
  createDiv,
  EmptyState,
  ErrorAlert,
  Placeholder,
  escapeControls,
  formatPath,
  useAsyncResult,
} from './components.js'

/**
 * @import { ReactNode } from 'react'
 * @import { View } from '../lib/root_service.js'
 * @import { RpcClient } from './api.js'
 * @typedef {{name: string, type: string}} Entry
 * @typedef {{entries: Entry[], total: number, next: string | null}} Page
 * @typedef {object} Tree the state that all nodes share
 * @property {RpcClient} call bound to the root
 * @property {number} refreshCount
 * @property {string} file the path in the preview, or ''
 * @property {(path: string) => void} onOpen
 */

/** @type {(a: Entry, b: Entry) => number} */
const compareEntries = (a, b) =>
  Number(b.type === 'directory') - Number(a.type === 'directory') || a.name.localeCompare(b.name)

/** @param {number} level */
const getIndentStyle = (level) => ({ paddingInlineStart: `${level * 16 - 8}px` })

/**
 * @param {{tree: Tree, entry: Entry, path: string, level: number, isFirst: boolean, autoFocus: boolean}} props
 * @returns {ReactNode}
 */
function TreeItem({ tree, entry, path, level, isFirst, autoFocus }) {
  const [open, setOpen] = React.useState(false)
  const isDirectory = entry.type === 'directory'
  /** @param {import('react').KeyboardEvent} event */
  function onKeyDown({ key }) {
    if (isDirectory && (key === 'ArrowRight' || key === 'ArrowLeft')) setOpen(key === 'ArrowRight')
  }
  const chevron = open ? ui.IconChevronDownOutline14 : ui.IconChevronRightOutline14
  return h(
    React.Fragment,
    null,
    h(
      'button',
      {
        role: 'treeitem',
        className: 'mrw-node',
        style: getIndentStyle(level),
        tabIndex: isFirst ? 0 : -1,
        autoFocus,
        'aria-level': level,
        'aria-expanded': isDirectory ? open : undefined,
        'aria-selected': path === tree.file,
        onClick: () => (isDirectory ? setOpen(!open) : tree.onOpen(path)),
        onKeyDown,
      },
      h('span', { className: 'mrw-expander' }, isDirectory && h(chevron)),
      h('span', { className: 'mrw-name' }, escapeControls(entry.name)),
    ),
    open && h(DirectoryPage, { tree, path, level: level + 1 }),
  )
}

/**
 * Renders one page of a directory listing, and a button that loads the next page.
 * @param {{tree: Tree, path: string, level: number, cursor?: string, offset?: number}} props
 * @returns {ReactNode}
 */
function DirectoryPage({ tree, path, level, cursor, offset = 0 }) {
  const [showNextPage, setShowNextPage] = React.useState(false)
  const statusRow = React.useRef(null)
  const loadData = () => /** @type {Promise<Page>} */ (tree.call('files', { path, cursor }))
  const { value: page, error } = useAsyncResult(loadData, [cursor, tree.refreshCount])
  const row = { className: 'mrw-node mrw-dim', style: getIndentStyle(level + 1) }
  if (error) return h(ErrorAlert, { error })
  // The status row is the tree's tab stop until the first entry replaces it and inherits its focus,
  // so the tab order does not depend on when the listing loads.
  const isFirstPage = level === 1 && offset === 0
  const tabStop = isFirstPage ? { ref: statusRow, tabIndex: 0 } : {}
  if (!page?.total) return h('div', { ...row, ...tabStop }, t(page ? 'emptyDirectory' : 'loading'))

  const nodes = page.entries.toSorted(compareEntries).map((entry, index) => {
    const child = path ? `${path}/${entry.name}` : entry.name
    const isFirst = isFirstPage && index === 0
    const autoFocus = isFirst && statusRow.current === document.activeElement
    return h(TreeItem, { key: entry.name, tree, entry, path: child, level, isFirst, autoFocus })
  })
  const count = offset + nodes.length
  const nextPage = showNextPage
    ? h(DirectoryPage, { tree, path, level, cursor: page.next ?? '', offset: count })
    : h(
        'button',
        { ...row, role: 'treeitem', tabIndex: -1, onClick: () => setShowNextPage(true) },
        t('more', { count: page.total - count }),
      )
  return h(React.Fragment, null, nodes, page.next && nextPage)
}

/** @param {{tree: Tree}} props */
function FilePreview({ tree: { call, file, refreshCount } }) {
  const loadData = () =>
    /** @type {Promise<{text?: string, truncated: boolean}>} */ (call('preview', { path: file }))
  const { value, error } = useAsyncResult(loadData, [refreshCount])
  if (!value) return h(Placeholder, { error })
  if (!value.text) return h(EmptyState, { text: t(value.text === '' ? 'emptyFile' : 'notText') })
  const lines = value.text.replace(/\r?\n$/, '').split(/\r?\n/)
  return h(
    React.Fragment,
    null,
    h('h3', null, escapeControls(file), value.truncated && ` · ${t('previewTruncated')}`),
    h('pre', { tabIndex: 0 }, ...lines.map((line) => h('span', null, line, '\n'))),
  )
}

/** @param {{call: RpcClient, view: View, selected?: View['roots'][number], refreshCount: number}} props */
export function FileBrowser({ call, view, selected, refreshCount }) {
  const [file, onOpen] = React.useState('')
  if (selected && selected.state !== 'available')
    return h(EmptyState, {
      title: t(`state.${selected.state}`),
      text: t(`stateHint.${selected.state}`),
    })

  /** @type {Tree} */
  const tree = {
    call: (endpoint, payload) => call(endpoint, { ...payload, root: selected?.id }),
    refreshCount,
    file,
    onOpen,
  }
  return createDiv(
    'mrw-files',
    h('h3', null, formatPath(selected?.path ?? view.primary, view.home)),
    h(
      'div',
      { className: 'mrw-tree', role: 'tree', 'aria-label': t('files'), onKeyDown: moveFocus },
      h(DirectoryPage, { tree, path: '', level: 1 }),
    ),
    h(
      'section',
      { className: 'mrw-preview', 'aria-label': t('preview') },
      file ? h(FilePreview, { key: file, tree }) : h(EmptyState, { text: t('previewHint') }),
    ),
  )
}
