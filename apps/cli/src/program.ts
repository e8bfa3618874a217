import { Command, Option } from 'commander';
import { VERSION } from '../../service/src/version.js';
import type { ExitStatus } from './exit.js';
import { collectorFlag, namespaceFlag, nonEmpty, outputFlag, type Flags } from './flags.js';

type Action = (flags: Flags, args: string[]) => Promise<ExitStatus>;

/** Each command's code is imported when it runs, which keeps `--help` fast and Nest out of `plan`. */
function runs(command: Command, load: () => Promise<Action>): void {
  command.action(async () => {
    process.exitCode = await (await load())(command.optsWithGlobals<Flags>(), command.args);
  });
}

function addOneShotCommands(program: Command): void {
  const sweeping = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .addOption(collectorFlag())
      .addOption(namespaceFlag('only this namespace, and no cluster-scoped kinds (repeatable)'))
      .addOption(outputFlag())
      .option('--show-kept', 'also list objects that have a live owner');

  runs(
    sweeping('plan', 'show what would be deleted, and write nothing; with no config, survey every built-in'),
    async () => (await import('./commands/sweep.js')).plan,
  );
  runs(
    sweeping('sweep', 'delete, in one pass; needs a config or --collector').option(
      '--force',
      'approve a sweep that would be held',
    ),
    async () => (await import('./commands/sweep.js')).sweep,
  );
  runs(
    program
      .command('explain')
      .description("show each collector's verdict on one object, with the evidence")
      .argument('<kind/name>', 'as for kubectl, such as cm/settings')
      .addOption(collectorFlag())
      .addOption(namespaceFlag("the object's namespace (default: the context's)"))
      .option('--cluster <name>', 'the configured cluster that holds it', nonEmpty)
      .addOption(outputFlag()),
    async () => (await import('./commands/explain.js')).explainObject,
  );
  runs(
    program
      .command('validate')
      .description('check the config, without a cluster')
      .addOption(collectorFlag())
      .addOption(outputFlag()),
    async () => (await import('./commands/validate.js')).validate,
  );
}

export function createProgram(): Command {
  const program = new Command('gleaner')
    .description('Collects the Kubernetes objects that Kubernetes cannot. Start with "gleaner plan": it only reads.')
    .version(VERSION, '--version')
    .addOption(new Option('-c, --config <file>', 'the config file (default: $GLEANER_CONFIG)').argParser(nonEmpty))
    .option('--kubeconfig <file>', 'the kubeconfig (default: as kubectl)', nonEmpty)
    .option('--context <name>', "the kubeconfig's context", nonEmpty)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  addOneShotCommands(program);
  return program;
}
