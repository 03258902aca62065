// The dialog body for one session: the root list on the left, the selected root's files on the right.
import { createRpcClient, h, React, t } from './api.js'
import { Alert, createDiv, ErrorAlert, Placeholder, useAsyncResult } from './components.js'
import { FileBrowser } from './files.js'
import { AddForm, CodeForm } from './forms.js'
import { DirectoryPicker } from './picker.js'
import { getRootReference, RootList } from './roots.js'

/**
 * @import { ErrorInfo } from '../lib/errors.js'
 * @import { View } from '../lib/root_service.js'
 * @typedef {(endpoint: string, payload: object) => Promise<boolean>} SendUpdate true on success
 */

// The panel polls because no event reports a change of a root's state or of the session's mode.
const POLL_INTERVAL_MS = 1000
const STATUS_TIMEOUT_MS = 5000

/** @param {{sessionId: string, refreshCount: number}} props */
export function Panel({ sessionId, refreshCount }) {
  const call = React.useMemo(() => createRpcClient(sessionId), [sessionId])
  const [updateCount, countUpdate] = React.useReducer((count) => count + 1, 0)
  const loadView = () => /** @type {Promise<View>} */ (call('list'))
  const result = useAsyncResult(loadView, [refreshCount, updateCount], POLL_INTERVAL_MS)
  const [selectedId, onSelect] = React.useState(/** @type {string | undefined} */ (undefined))
  const [updateError, setUpdateError] = React.useState(/** @type {ErrorInfo | null} */ (null))
  const [status, setStatus] = React.useState('')
  const [needsCode, setNeedsCode] = React.useState(false)
  const [isPickerOpen, setPickerOpen] = React.useState(false)

  React.useEffect(() => {
    const timer = setTimeout(() => setStatus(''), STATUS_TIMEOUT_MS)
    return () => clearTimeout(timer)
  }, [status])

  /** @param {ErrorInfo} error */
  function handleUpdateError(error) {
    setUpdateError(error)
    if (error.code !== 'revocation-incomplete') return
    // The change is stored, and a confirmation code has been consumed.
    setNeedsCode(false)
    countUpdate()
  }

  /** @type {SendUpdate} */
  async function sendUpdate(endpoint, payload) {
    setUpdateError(null)
    setStatus('')
    const response = await call(endpoint, payload).catch(handleUpdateError)
    if (!response) return false
    setNeedsCode(response.needsCode)
    if (endpoint === 'remove' && !response.needsCode) setStatus(t('removed'))
    countUpdate()
    return true
  }

  function cancelCode() {
    setNeedsCode(false)
    setUpdateError(null)
  }

  const view = result.value
  if (!view) return h(Placeholder, result)
  const selected = view.roots.find((root) => getRootReference(root, view) === selectedId)

  const sidebar = createDiv(
    'mrw-side',
    view.disabledReason && h(Alert, { title: t('disabled'), detail: view.disabledReason }),
    h(RootList, { view, selected, sendUpdate, onSelect, onStatus: setStatus }),
    updateError && h(ErrorAlert, { error: updateError }),
    h('p', { className: 'mrw-note', role: 'status' }, status),
    needsCode
      ? h(CodeForm, { sendUpdate, onCancel: cancelCode })
      : h(AddForm, { sendUpdate, onBrowse: () => setPickerOpen(true) }),
  )
  const key = `${selected?.id} ${selected?.state}`
  const content = isPickerOpen
    ? h(DirectoryPicker, { view, sendUpdate, onClose: () => setPickerOpen(false) })
    : h(FileBrowser, { key, call, view, selected, refreshCount })
  return createDiv('mrw-columns', sidebar, content)
}
