// The bundle's main plugin. It checks the DSH installation and registers each integration.
import { trackToolCalls } from './call_context.js'
import { checkInstallation } from './compat.js'
import { reportUngrantedRoots, setDisabledReason } from './enforcement.js'
import MrwFileSystem from './fs.js'
import { routeLanguageServers } from './lsp.js'
import { fencePresets } from './presets.js'
import { confineProcesses } from './processes.js'
import { injectInstructions, registerTopology } from './prompt_context.js'
import MrwSandboxProvider from './sandbox.js'
import { registerCommand } from './slash_command.js'
import { servePanel } from './web.js'

export const name = 'mrw'
export const inject = ['fs', 'sandbox', 'sandboxPolicy', 'subprocess', 'systemPrompt', 'tools']

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function apply(ctx) {
  let reason = checkInstallation()
  if (!(ctx.fs instanceof MrwFileSystem)) reason ??= 'another plugin provides "fs"'
  if (!(ctx.sandbox instanceof MrwSandboxProvider)) reason ??= 'another plugin provides "sandbox"'
  if (reason) console.error(`mrw: NO ADDITIONAL ROOT IS GRANTED: ${reason}`)

  trackToolCalls(ctx) // must be first: the other listeners read the current call
  confineProcesses(ctx)
  fencePresets(ctx)
  registerTopology(ctx)
  injectInstructions(ctx)
  reportUngrantedRoots(ctx)
  ctx.inject(['lsp'], routeLanguageServers)
  ctx.inject(['commands'], registerCommand)
  ctx.inject(['connection', 'webServer', 'sessions'], servePanel)

  ctx.effect(() => {
    setDisabledReason(reason)
    return () => setDisabledReason('the "mrw" plugin of the profile has stopped')
  })
}
