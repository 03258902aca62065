// Runs DSH in a temporary home directory, with telemetry disabled and every URL on loopback.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { MockModel } from './mock_model.js'
import { waitUntil } from './fixtures.js'

const { HOME, MRW_BUILD, MRW_DSH, MRW_DSH_TRY, MRW_HOME, PATH } = process.env
const entry = join(MRW_DSH, 'node_modules/@deepseek-ai/dsh/lib/bin.js')
const DISABLED_PLUGINS = [
  'session-telemetry-otel',
  'web-search-deepseek',
  'tool-web',
  'session-title-llm',
]

export const requireTool = createRequire(join(MRW_DSH, 'package.json'))

/** Replaces `from` with `to` in `file`, without writing through pnpm's hard links. */
export function patchFile(file, from, to) {
  const text = readFileSync(file, 'utf8')
  assert.notEqual(text.replace(from, to), text)
  writeFileSync(`${file}.new`, text.replace(from, to))
  execFileSync('mv', [`${file}.new`, file])
}

export class Dsh {
  home = mkdtempSync(join(HOME, '.dsh-'))

  /** With `bundle: false`, the bundle is not installed. */
  constructor(profile, { bundle = true } = {}) {
    this.profile = profile
    this.modules = join(this.home, 'profiles', profile, 'node_modules')
    this.patchProfile([])
    if (!bundle) return
    const archive = join(MRW_BUILD, 'stage/share/mrw/mrw-dsh.tgz')
    execFileSync('node', [entry, 'plugin', '--profile', profile, 'add', archive], {
      env: { ...this.#getEnvironment('http://127.0.0.1:1'), pnpm_config_offline: 'true' },
      stdio: 'pipe',
    })
    if (MRW_DSH_TRY) this.setTestedVersion(MRW_DSH_TRY)
  }

  /** Rewrites the installed bundle's list of tested versions. */
  setTestedVersion(version) {
    const file = join(this.modules, 'mrw-dsh/lib/compat.js')
    patchFile(file, /TESTED_VERSIONS = .*/, `TESTED_VERSIONS = ["${version}"]`)
  }

  /** Writes the user's cordis.patch.yml, which modifies the profile's plugin list. */
  patchProfile(entries) {
    const disabledPlugins = DISABLED_PLUGINS.map((id) => ({ id, disabled: true }))
    writeFileSync(
      join(this.home, 'cordis.patch.yml'),
      JSON.stringify([...disabledPlugins, ...entries]),
    )
  }

  #getEnvironment(url) {
    return {
      ...{ HOME, MRW_HOME, PATH, DSH_HOME: this.home, DSH_TELEMETRY_DISABLED: '1' },
      ...{ DEEPSEEK_API_KEY: 'dummy', DEEPSEEK_BASE_URL: url, DEEPSEEK_SEARCH_BASE_URL: url },
      ...{ NODE_COMPILE_CACHE: join(HOME, '.node-cache'), pnpm_config_update_notifier: 'false' },
    }
  }

  /** Starts DSH, on a pseudo-terminal if `terminal` is set, and stops it when the test ends. */
  async #startProcess(t, args, { cwd = HOME, env, terminal }) {
    const model = await new MockModel().listen()
    const argv = [entry, '--profile', this.profile, ...args]
    const options = { cwd, env: { ...this.#getEnvironment(model.url), ...env } }
    const run = { model, output: '' }
    const appendOutput = (text) => (run.output += text)
    let child
    if (terminal) {
      child = requireTool('node-pty').spawn('node', argv, { ...options, cols: 400 })
      child.onData(appendOutput)
      run.ended = new Promise((resolve) => child.onExit(({ exitCode }) => resolve(exitCode)))
    } else {
      child = spawn('node', argv, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] })
      for (const stream of [child.stdout, child.stderr]) stream.on('data', appendOutput)
      run.ended = once(child, 'close').then(([status]) => status)
    }
    run.ended.then((status) => {
      run.status = status
      model.abortRequests(`DSH exited with ${status}:\n${run.output}`)
    })
    run.stop = () => (run.status === undefined && child.kill('SIGTERM'), run.ended)
    t.after(run.stop)
    return run
  }

  /** Starts the headless profile and waits for its first model request. */
  async startHeadless(t, cwd, env) {
    const run = await this.#startProcess(t, ['Do the task.'], { cwd, env })
    await run.model.waitForRequest()
    return run
  }

  async startWeb(t, { terminal = true, env } = {}) {
    const args = ['--no-open', '--host', '127.0.0.1', '--port', '0']
    const run = await this.#startProcess(t, args, { terminal, env })
    const [url] = await waitUntil(
      () => run.output.match(/http:[\d./:]+(?=\s)/) ?? assert.fail(run.output),
    )
    return new WebClient(run, new URL(url).origin)
  }
}

/** A client of a running web profile's HTTP API. */
class WebClient {
  #codeCount = 0

  constructor(run, url) {
    Object.assign(this, { run, url, model: run.model })
  }

  async #postRequest(channel, method, payload) {
    const response = await fetch(`${this.url}/${channel}/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload }),
    })
    assert.equal(response.status, 200)
    const { result } = await response.json()
    assert.ok(result.ok, JSON.stringify(result))
    return result.value
  }

  callApi = (method, payload) => this.#postRequest('api', method, payload)
  /** Calls one of the bundle's endpoints, which returns {result} or {error}. */
  callMrw = (endpoint, payload) => this.#postRequest('mrw', endpoint, payload)

  async createSession(path, agentPreset) {
    const { workspaceId } = (await this.callApi('workspace.create', { path })).workspace
    return (await this.callApi('session.create', { workspaceId, agentPreset })).sessionId
  }

  /** Starts a turn, and returns the model with its first request pending. */
  async sendPrompt(sessionId) {
    const content = [{ type: 'text', text: 'Do the task.' }]
    await this.callApi('session.prompt', { sessionId, mode: 'queue', content })
    await this.model.waitForRequest()
    return this.model
  }

  waitUntilIdle(id) {
    return waitUntil(async () => {
      const { items } = await this.callApi('session.list', {})
      assert.equal(items.find(({ sessionId }) => sessionId === id).running, false)
    })
  }

  /** Runs a slash command and returns {kind, text}. */
  async runCommand(agentId, line) {
    return (await this.callApi('commands/execute', { args: { agentId, line, images: [] } })).result
  }

  /** Waits for the next one-time code on DSH's terminal. */
  async readCode() {
    const findCodes = () => [...this.run.output.matchAll(/enter the code (\S+) /g)]
    await waitUntil(() => assert.ok(findCodes().length > this.#codeCount))
    this.#codeCount = findCodes().length
    return findCodes().at(-1)[1]
  }
}
