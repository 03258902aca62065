// The "Folders" button in the sidebar's footer, and the dialog that it opens.
import { ctx, h, React, t, ui } from './api.js'
import { useFocusTrap } from './keyboard.js'
import { en, zh } from './locales.js'
import { Panel } from './panel.js'
import { EmptyState, IconButton } from './components.js'

/** @param {{sessionId?: string, onClose: () => void}} props */
function PanelDialog({ sessionId, onClose }) {
  const [refreshCount, refresh] = React.useReducer((count) => count + 1, 0)
  useFocusTrap('.mrw-dialog')
  return h(
    ui.Modal,
    { open: true, headless: true, title: t('title'), className: 'mrw-dialog', onClose },
    h(
      'header',
      null,
      h('h2', null, t('title')),
      sessionId &&
        h(IconButton, { label: t('refresh'), icon: h(ui.IconRefreshOutline16), onClick: refresh }),
      h(IconButton, { label: t('close'), icon: h(ui.IconCloseOutline16), onClick: onClose }),
    ),
    sessionId
      ? h(Panel, { key: sessionId, sessionId, refreshCount })
      : h(EmptyState, { title: t('noSession'), text: t('noSessionHint') }),
  )
}

/** @param {{wide: boolean, useSessions: (selector: (state: any) => any) => string | undefined}} props */
function SidebarButton({ wide, useSessions }) {
  const [open, setOpen] = React.useState(false)
  const sessionId = useSessions((state) => state.current)
  return h(
    React.Fragment,
    null,
    h(
      'button',
      {
        type: 'button',
        className: wide ? 'mrw-action' : 'mrw-action mrw-rail',
        'aria-label': t('action'),
        'aria-haspopup': 'dialog',
        onClick: () => setOpen(true),
      },
      h(ui.IconFolderOpenOutline16, { size: wide ? 16 : 18 }),
      wide && t('action'),
    ),
    open && h(PanelDialog, { sessionId, onClose: () => setOpen(false) }),
  )
}

export function mountPanel() {
  ctx.effect(() => ctx.locale.register('mrw', { en, zh }))
  ctx.effect(() => {
    const link = document.createElement('link')
    Object.assign(link, { rel: 'stylesheet', href: new URL('panel.css', import.meta.url) })
    document.head.append(link)
    return () => link.remove()
  })
  const name = 'sidebar.footer.action'
  ctx.slots.inject(name, () =>
    ctx.slots.register({ name, id: 'mrw', locale: 'mrw' }, SidebarButton),
  )
}
