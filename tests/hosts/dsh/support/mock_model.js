// A mock model server on loopback. Each request stays pending until the test responds to it.
import { EventEmitter, on, once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

export class MockModel {
  #requestEvents = new EventEmitter()
  #queue = on(this.#requestEvents, 'request')
  #server = createServer(async (request, response) =>
    this.#requestEvents.emit('request', await json(request), response),
  )
  #response
  #callCount = 0
  /** The body of the request that is pending. */
  request

  async listen() {
    await once(this.#server.listen(0, '127.0.0.1').unref(), 'listening')
    this.url = `http://127.0.0.1:${this.#server.address().port}`
    return this
  }

  /** Makes the current or next waitForRequest() call reject with `reason`. */
  abortRequests(reason) {
    this.#requestEvents.emit('request', new Error(reason))
  }

  async waitForRequest() {
    const [body, response] = (await this.#queue.next()).value
    if (body instanceof Error) throw body
    this.request = body
    this.#response = response
  }

  #sendResponse(delta, reason) {
    const chunks = [{ delta }, { delta: {}, finish_reason: reason }]
      .map((choice) => JSON.stringify({ choices: [{ index: 0, ...choice }] }))
      .concat('[DONE]')
    this.#response.writeHead(200, { 'content-type': 'text/event-stream', connection: 'close' })
    this.#response.end(chunks.map((chunk) => `data: ${chunk}\n\n`).join(''))
  }

  /** Calls a tool, and returns its result from the next request. */
  async callTool(name, args) {
    const id = `call-${++this.#callCount}-of-${this.request.messages.length}`
    const call = { id, type: 'function', function: { name, arguments: JSON.stringify(args) } }
    this.#sendResponse({ tool_calls: [{ index: 0, ...call }] }, 'tool_calls')
    await this.waitForRequest()
    return this.request.messages.findLast((message) => message.tool_call_id === id).content
  }

  readFile = (file_path) => this.callTool('read', { file_path })
  writeFile = (file_path, content = 'written\n') => this.callTool('write', { file_path, content })
  editFile = (file_path, old_string, new_string, extraArgs) =>
    this.callTool('edit', { file_path, old_string, new_string, ...extraArgs })
  runBash = (command, extraArgs) =>
    this.callTool('bash', { command, description: 'a test', ...extraArgs })

  endTurn() {
    this.#sendResponse({ content: 'Done.' }, 'stop')
  }

  /** Returns the text of the pending request's messages that have `role`. */
  getText(role) {
    const messages = this.request.messages.filter((message) => message.role === role)
    return messages.map((message) => message.content).join('\n')
  }

  /** The text of the user-role messages after the last assistant message. */
  get newUserText() {
    const { messages } = this.request
    const newMessages = messages.slice(
      messages.findLastIndex(({ role }) => role === 'assistant') + 1,
    )
    return newMessages.flatMap(({ role, content }) => (role === 'user' ? [content] : [])).join('\n')
  }
}
