// The modules that DSH provides to the panel, and the RPC client for the bundle's endpoints.

/**
 * @typedef {(key: keyof typeof import('./locales.js').en, values?: object) => string} Translate
 * @typedef {(endpoint: string, payload?: object) => Promise<any>} RpcClient
 */

/** @type {any} the client's cordis context */
export let ctx
/** @type {typeof import('react')} */
export let React
/** @type {typeof import('react').createElement} */
export let h
/** @type {typeof import('@deepseek-ai/dsh-client-ui-primitives')} */
export let ui
/** @type {Translate} translates to the current locale */
export let t

/** @type {(context: typeof ctx, react: typeof React, primitives: typeof ui) => void} */
export function setHostModules(context, react, primitives) {
  ctx = context
  React = react
  h = react.createElement
  ui = primitives
  t = context.locale.bind('mrw')
}

/** @type {(sessionId: string) => RpcClient} a failed call rejects with an ErrorInfo */
export const createRpcClient = (sessionId) => async (endpoint, payload) => {
  const { value } = await ctx.connection.rpc
    .call('/mrw', endpoint, { ...payload, sessionId })
    .catch((/** @type {Error} */ { message }) => ({
      value: { error: { code: 'offline', message } },
    }))
  if (value.error) throw value.error
  return value.result
}
