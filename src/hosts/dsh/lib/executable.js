// Locates the mrw executable. DSH copies the bundle out of the install prefix, but the profile records
// the path of the archive, which identifies the prefix even after a relocation.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

const bundleDirectory = dirname(import.meta.dirname)

/** @param {string} directory */
function readManifest(directory) {
  const file = join(directory, 'package.json')
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined
}

/** @type {(directory: string) => string | undefined} searches the manifests from `directory` up */
function findArchive(directory) {
  if (directory === '/') return undefined
  const source = readManifest(directory)?.dependencies?.['mrw-dsh']
  return source ? resolve(directory, source.replace(/^file:/, '')) : findArchive(dirname(directory))
}

const layout = readManifest(bundleDirectory).mrw
const archive = findArchive(dirname(bundleDirectory))

/** @type {string} Paths relative to a copied archive are untrusted, and $PATH may contain a root. */
export const executable = archive?.endsWith(`/${layout.archive}`)
  ? resolve(dirname(archive), layout.executableFromArchive)
  : layout.executable
