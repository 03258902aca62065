// Tests the panel in Chromium. If MRW_SCREENSHOTS is a directory, screenshots are saved there;
// docs/dsh-panel.png is the one named "overview".
import assert from 'node:assert/strict'
import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { en, zh } from '../../../src/hosts/dsh/panel/locales.js'
import { launchBrowser, openPage } from './support/browser.js'
import { Dsh } from './support/dsh.js'
import { waitUntil, createWorkspace, writeFiles, createMockProgram } from './support/fixtures.js'

const { HOME, MRW_SCREENSHOTS } = process.env

const FILES = {
  'app/README.md': '# app\n',
  'lib/AGENTS.md': 'Run the tests before a commit.\n',
  'lib/package.json': '{}\n',
  'lib/src/parse.js': '',
  'lib/src/retry.js': `// Waits twice as long after each failure.
export async function retry(task, tries = 5, wait = 100) {
  try {
    return await task()
  } catch (error) {
    if (tries === 1) throw error
    await new Promise((done) => setTimeout(done, wait))
    return retry(task, tries - 1, wait * 2)
  }
}
`,
  'lib/test/retry.test.js': '',
  'docs/<b>bold.html': '<script>throw new Error("ran")</script>\n'.repeat(300),
  'docs/logo.png': Buffer.from([0x89, 0, 0xff]),
  'design-tokens/tokens.json': '{}\n',
}

async function saveScreenshot(page, name) {
  if (!MRW_SCREENSHOTS) return
  await page.screenshot({ path: join(MRW_SCREENSHOTS, `${name}.png`), animations: 'disabled' })
}

test('English and Chinese have the same keys and placeholders', () => {
  const getPlaceholders = (strings) =>
    Object.entries(strings).map(([key, text]) => [key, text.match(/{\w+}/g)])
  assert.deepEqual(getPlaceholders(zh), getPlaceholders(en))
})

test('the panel', async (t) => {
  const { baseDirectory, app, lib, docs, other, mrw, listRoots } = createWorkspace(
    join(HOME, 'code'),
  )
  writeFiles(baseDirectory, FILES)
  const dsh = new Dsh('web')
  const [web, browser] = await Promise.all([dsh.startWeb(t), launchBrowser(t)])
  const page = await openPage(t, browser, web.url, { deviceScaleFactor: MRW_SCREENSHOTS ? 1.5 : 1 })
  const dialog = page.getByRole('dialog', { name: en.title })
  const getButton = (name) => dialog.getByRole('button', { name, exact: true })
  const action = page.getByRole('button', { name: en.action, exact: true })
  const rows = dialog.getByRole('list', { name: en.additional }).getByRole('listitem')
  const waitForText = (text) => dialog.getByText(text).first().waitFor()
  const waitForFocus = (locator) => locator.and(page.locator(':focus')).waitFor()
  const waitForStoredRoots = (key, values) =>
    waitUntil(() =>
      assert.deepEqual(
        listRoots().map((root) => root[key]),
        values,
      ),
    )

  // Each step depends on the state that the previous step leaves.
  let failed
  function runStep(name, body) {
    return t.test(name, { skip: failed && `it depends on "${failed}"` }, async () => {
      failed = name
      await body()
      failed = undefined
    })
  }

  async function selectMenuItem(name, command) {
    await getButton(`Actions for ${name}`).click()
    await page.getByRole('menuitem', { name: command }).click()
  }

  async function submitField(label, text) {
    await dialog.getByLabel(label).fill(text)
    await dialog.getByLabel(label).press('Enter')
  }

  await runStep('with no session it shows an empty state and calls nothing', async () => {
    const calls = []
    page.on('request', (request) => request.url().includes('/mrw/') && calls.push(request.url()))
    await action.click()
    await waitForText(en.noSession)
    await saveScreenshot(page, 'no-session')
    await getButton(en.close).click()
    assert.deepEqual(calls, [])
  })

  await runStep('a new workspace shows only its primary', async () => {
    const model = await web.sendPrompt(await web.createSession(app))
    model.endTurn()
    await page.reload()
    await action.click()
    await waitForText(en.noRoots)
    await dialog.getByRole('list', { name: en.primary }).getByText('~/code/app').waitFor()
    await saveScreenshot(page, 'no-roots')
  })

  await runStep(
    'an entered path is added after confirmation, and an invalid one shows an error',
    async () => {
      await submitField(en.path, '../absent')
      await waitForText(en['error.missing'])
      await submitField(en.path, '~/code/lib')
      await submitField(en.code, 'wrong')
      await waitForText(en['error.wrong-code'])
      await saveScreenshot(page, 'code')
      await submitField(en.code, await web.readCode())
      await rows.filter({ hasText: '~/code/lib' }).getByText(en.writable).waitFor()
      await waitForStoredRoots('path', [lib])
    },
  )

  await runStep('the picker adds a directory', async () => {
    await getButton(en.browse).click()
    await getButton('other').waitFor()
    await waitForFocus(getButton('app'))
    await saveScreenshot(page, 'picker')
    await getButton('docs').click()
    await getButton(en.pick).click()
    await submitField(en.code, await web.readCode())
    await waitForStoredRoots('path', [lib, docs])
  })

  await runStep('the menu sets alias, order and access, and copies the path', async () => {
    await selectMenuItem('docs', en.rename)
    await submitField('Alias for docs', 'handbook')
    await waitForFocus(rows.last().getByRole('button', { name: /^handbook/ }))
    await selectMenuItem('handbook', en.moveUp)
    await waitForStoredRoots('alias', ['handbook', null])
    await rows.first().getByText('handbook').waitFor()
    await selectMenuItem('handbook', en.moveDown)
    await rows.last().getByText('handbook').waitFor()
    await selectMenuItem('handbook', en['access.read-only'])
    await rows.last().getByText(en.readOnly).waitFor()
    await waitForStoredRoots('access', ['inherit', 'read-only'])
    await selectMenuItem('lib', en.copyPath)
    await waitForText(en.copied)
    assert.equal(await page.evaluate('navigator.clipboard.readText()'), lib)
  })

  await runStep('it updates after command-line and file system changes', async () => {
    mrw('add', join(baseDirectory, 'design-tokens'))
    await rows.nth(2).getByText(en.writable).waitFor()
    renameSync(join(baseDirectory, 'design-tokens'), join(baseDirectory, 'moved'))
    await rows.nth(2).getByText(en['state.missing']).click()
    await waitForText(en['stateHint.missing'])
  })

  await runStep(
    'the tree loads on demand, and renders names and contents as plain text',
    async () => {
      const getTreeItem = (name) => dialog.getByRole('treeitem', { name, exact: true })
      await dialog.getByText('handbook').click()
      await getTreeItem('<b>bold.html').click()
      await waitForText('<script>throw')
      await waitForText(en.previewTruncated)
      await getTreeItem('logo.png').click()
      await waitForText(en.notText)

      await dialog.getByText('~/code/lib').click()
      await getTreeItem('src').waitFor()
      writeFiles(lib, { 'src/index.js': '', 'README.md': '' })
      await getTreeItem('src').click()
      await getTreeItem('index.js').waitFor()
      assert.equal(await getTreeItem('README.md').count(), 0)
      await getButton(en.refresh).click()
      await getTreeItem('README.md').waitFor()
      await getTreeItem('retry.js').click()
      await waitForText('export async function retry')
      if (MRW_SCREENSHOTS) await dialog.getByText(en.copied).waitFor({ state: 'hidden' })
      await saveScreenshot(page, 'overview')
    },
  )

  await runStep('every control is keyboard-accessible, and Escape closes one layer', async () => {
    const pressKeys = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key)
    }
    await pressKeys('Escape')
    await waitForFocus(action)

    // The tree's listing loads between two key presses, which must not change the tab order.
    const listing = Promise.withResolvers()
    await page.route('**/mrw/files', (route) => listing.promise.then(() => route.continue()))
    await pressKeys('Enter')
    await rows.last().waitFor()
    await pressKeys('Shift+Tab')
    await waitForFocus(dialog.getByRole('tree').getByText(en.loading))
    listing.resolve()
    await waitForFocus(dialog.getByRole('treeitem'))
    await pressKeys('Tab', 'Tab', 'Tab', 'ArrowDown', 'Enter', 'Tab', 'Enter')
    await waitForFocus(page.getByRole('menuitem', { name: en.copyPath }))
    await saveScreenshot(page, 'menu')
    await pressKeys('Escape')
    await waitForFocus(getButton('Actions for lib'))

    await dialog.getByRole('treeitem', { name: 'src' }).focus()
    await pressKeys('ArrowRight')
    await dialog.getByRole('treeitem', { name: 'retry.js' }).waitFor()
    await pressKeys('ArrowDown', 'Enter')
    await waitForText(en.emptyFile)
    await pressKeys('Tab')
    await waitForFocus(getButton(en.refresh))

    await getButton('Actions for design-tokens').press('Enter')
    await waitForFocus(page.getByRole('menuitem', { name: en.copyPath }))
    await pressKeys('End', 'Enter')
    await waitForStoredRoots('path', [lib, docs])
    await rows.nth(2).waitFor({ state: 'detached' })
  })

  await runStep('a large directory is paginated', async () => {
    for (let i = 1000; i < 2002; i++) writeFiles(app, { [`many/${i}`]: '' })
    await dialog.getByText('~/code/app').click()
    await dialog.getByText('many').click()
    await dialog.getByText('Show 2 more').click()
    await waitForText('2001')
    await dialog.getByText('many').click()
  })

  await runStep('it supports the Chinese locale and the dark theme', async () => {
    const getColor = (locator) => locator.evaluate((it) => it.computedStyleMap().get('color') + '')
    const dark = await openPage(t, browser, web.url, { locale: 'zh-CN', colorScheme: 'dark' })
    await dark.getByRole('button', { name: zh.action, exact: true }).click()
    const panel = dark.getByRole('dialog', { name: zh.title })
    await panel.getByText(zh.readOnly).click()
    await panel.getByRole('treeitem', { name: 'bold' }).click()
    await panel.getByText(zh.previewTruncated).waitFor()
    assert.notEqual(await getColor(panel), await getColor(dialog))
    await saveScreenshot(dark, 'dark-chinese')
  })

  await runStep('it shows an error when DSH is unreachable', async () => {
    await web.run.stop()
    await waitForText(en['error.offline'])
    await saveScreenshot(page, 'offline')
  })

  await runStep("after a restart it serves an old session, with the desktop's picker", async () => {
    const PATH = createMockProgram('zenity', `echo ${other}`)
    const restarted = await dsh.startWeb(t, { env: { PATH, DISPLAY: ':99' } })
    await page.goto(restarted.url)
    await page.getByText('Do the task.').first().click()
    await action.click()
    await getButton(en.browse).click()
    await submitField(en.code, await restarted.readCode())
    await waitForStoredRoots('path', [lib, docs, other])
  })
})
