// The server side of the panel: RPC endpoints under /mrw, and static files under /mrw-panel.
import { readdirSync, readFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import { createError, getErrorInfo } from './errors.js'
import { runOperation } from './root_service.js'

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function servePanel(ctx) {
  /** @type {Parameters<typeof ctx.connection.rpc.handle>[1]} */
  async function handleRequest(endpoint, payload) {
    try {
      const params = Object(payload)
      const session = ctx.sessions.get(params.sessionId)
      if (!session) throw createError('session-not-found', '"sessionId" is not an active session')
      return { ok: true, value: { result: await runOperation(ctx, session, endpoint, params) } }
    } catch (error) {
      // DSH's client throws on an unknown error code, so mrw's errors are returned as values.
      return { ok: true, value: { error: getErrorInfo(error) } }
    }
  }
  ctx.connection.rpc.handle('/mrw', handleRequest, { authority: 'loopback' })

  const directory = join(import.meta.dirname, '../panel')
  for (const name of readdirSync(directory)) {
    const body = readFileSync(join(directory, name))
    const headers = {
      'content-type': `text/${extname(name) === '.css' ? 'css' : 'javascript'}; charset=utf-8`,
      'cache-control': 'no-cache',
    }
    ctx.effect(() =>
      ctx.webServer.register({
        kind: 'exact',
        path: `/mrw-panel/${name}`,
        handler: (_request, response) => void response.writeHead(200, headers).end(body),
      }),
    )
  }
}
