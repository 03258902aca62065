// Opens DSH's page in Chromium from $PATH. MRW_DSH_SLOWDOWN=N makes its CPU N times slower.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { requireTool } from './dsh.js'

export async function launchBrowser(t) {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium']).toString().trim()
  const browser = await requireTool('playwright-core').chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic'],
  })
  t.after(() => browser.close())
  return browser
}

/** Opens `url` and dismisses DSH's first-run notice. An uncaught page error fails the test. */
export async function openPage(t, browser, url, options) {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 760 },
    locale: 'en-US',
    permissions: ['clipboard-read', 'clipboard-write'],
    ...options,
  })
  const rate = Number(process.env.MRW_DSH_SLOWDOWN ?? 1)
  const devtools = await page.context().newCDPSession(page)
  await devtools.send('Emulation.setCPUThrottlingRate', { rate })
  const errors = []
  page.on('pageerror', (error) => errors.push(error.message))
  t.after(() => assert.deepEqual(errors, []))
  const notice = page.getByRole('button', { name: /^(Continue|继续)$/ })
  await page.addLocatorHandler(notice, () => notice.click())
  await page.goto(url)
  return page
}
