// The `sandbox` provider. In a workspace with records, mrw confines each command under the same
// policy as the file tools, including /tmp. Other calls go to DSH's provider.
import { SandboxUnavailableError } from '@deepseek-ai/dsh-sandbox'
import { LocalSandboxProvider } from '@deepseek-ai/dsh-sandbox-local'
import { confineCommand } from './call_context.js'
import { formatError } from './errors.js'

export default class MrwSandboxProvider extends LocalSandboxProvider {
  /** @override @type {LocalSandboxProvider['confine']} */
  confine(argv, policy) {
    let command
    try {
      command = confineCommand(policy, argv)
    } catch (error) {
      throw new SandboxUnavailableError(policy.mode, formatError(error))
    }
    if (!command) return super.confine(argv, policy)
    const failureRule = {
      fatalSignatures: command.failureSignatures,
      allowedExitCodes: command.failureStatus ? [command.failureStatus] : undefined,
      informationalLines: command.notice ? [`mrw: ${command.notice}`] : [],
    }
    return {
      argv: command.argv,
      enforcement: command.full ? 'full' : 'partial',
      denialSignatures: command.denialSignatures,
      runnerFailureRules: [failureRule],
    }
  }
}
