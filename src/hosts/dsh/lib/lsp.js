// Sets the workspace of a language-server query to the additional root that contains its file.
import { resolve } from 'node:path'
import { wrapMethod } from './compat.js'
import { getEnforcedWorkspace } from './enforcement.js'

/** @param {{filePath: string, workspaceRoot: string}} query */
async function routeQuery(query) {
  const path = resolve(query.workspaceRoot, query.filePath)
  const owner = await getEnforcedWorkspace(query.workspaceRoot)?.findOwner(path)
  return owner?.id ? { ...query, workspaceRoot: owner.root, filePath: owner.path } : query
}

/** @param {import('@deepseek-ai/cordis').Context} ctx */
export function routeLanguageServers(ctx) {
  // A query outside the granted roots passes unchanged to DSH, which serves only the primary.
  wrapMethod(ctx, ctx.get('lsp'), 'query', (sendQuery) => async (query, signal) => {
    return sendQuery(await routeQuery(query).catch(() => query), signal)
  })
}
