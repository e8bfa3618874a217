import { Document, visit } from 'yaml';
import type { KubeObject } from '#kube';
import { printable } from '#telemetry';
import { printJson } from './print.js';

/** As YAML that kubectl reads back unchanged. To kubectl a bare `on`, `0755` or `0o17` is not text. */
export function printManifest(manifest: KubeObject): void {
  const document = new Document(manifest, { version: '1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && !/^[A-Za-z/]/.test(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  const text = document.toString({ lineWidth: 0 });
  process.stdout.write('---\n');
  if (text.split('\n').every((line) => printable(line) === line)) process.stdout.write(text);
  // JSON is YAML too, and can spell out what must not reach a terminal.
  else printJson(manifest);
}
