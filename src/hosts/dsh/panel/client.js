// The browser entry point. DSH's loader accepts one classic script, which imports the panel's ES
// modules from the host, passes them DSH's React and UI primitives, and mounts the panel.
Object(window).__ModuleLoader__.load({
  id: 'mrw-dsh',
  factory: (/** @type {(name: string) => any} */ require) => ({
    inject: ['slots', 'locale', 'connection', 'workspaces'],
    async apply(/** @type {unknown} */ ctx) {
      const importModule = (/** @type {string} */ name) => import(`/mrw-panel/${name}.js`)
      const { setHostModules } = await importModule('api')
      setHostModules(ctx, require('react'), require('@deepseek-ai/dsh-client-ui-primitives'))
      const { mountPanel } = await importModule('sidebar_button')
      mountPanel()
    },
  }),
})
