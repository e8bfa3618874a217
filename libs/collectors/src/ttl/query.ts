import {
  compile,
  isRegistered,
  tokenize,
  TreeInterpreter,
  type JSONObject,
  type JSONValue,
} from '@jmespath-community/jmespath';
import { isList, isRecord } from '#engine';
import { claimContext } from './claims.js';

type Node = ReturnType<typeof compile>;

const CONTEXT_FIELDS = Object.keys(claimContext('unused'));
const DIALECT = { enable_legacy_literals: true };

function ordered(operator: string, left: unknown, right: unknown): boolean | null {
  const comparable = (value: unknown): value is string | number =>
    typeof value === 'string' || typeof value === 'number';
  if (!comparable(left) || !comparable(right)) return null;
  if (typeof left !== typeof right) throw new Error('it compares text with a number');
  if (left === right) return operator.endsWith('E');
  return operator.startsWith('L') === left < right;
}

/** kube-janitor's rules were written for Python's library, which departs from this one in these places. */
function pythonInterpreter(): typeof TreeInterpreter {
  const interpreter = TreeInterpreter.withScope({});
  const standard = interpreter.visit.bind(interpreter);
  interpreter.visit = (node, value) => {
    switch (node.type) {
      case 'Comparator':
        if (node.name === 'EQ' || node.name === 'NE') break;
        return ordered(node.name, interpreter.visit(node.left, value), interpreter.visit(node.right, value));
      case 'Field':
        if (!isRecord(value) || !Object.hasOwn(value, node.name)) return null;
        break;
      case 'Subexpression':
        return interpreter.visit(node.right, interpreter.visit(node.left, value));
      case 'MultiSelectList':
      case 'MultiSelectHash':
        if (value === null) return null;
        break;
      case 'Slice':
        if (typeof value === 'string') return null;
        break;
      case 'Function': {
        if (node.name !== 'to_number' || !node.children[0]) break;
        const argument = interpreter.visit(node.children[0], value);
        if (typeof argument === 'string' && argument.trim() === '') return null;
        break;
      }
      default:
    }
    return standard(node, value);
  };
  return interpreter;
}

const INTERPRETER = pythonInterpreter();
const ANY_FIELD = '*';

/** The fields of the top-level object that an expression can read. */
function fieldsRead(node: Node): string[] {
  switch (node.type) {
    case 'Field':
      return [node.name];
    case 'Literal':
    case 'ExpressionReference':
      return [];
    case 'Subexpression':
    case 'IndexExpression':
    case 'Pipe':
    case 'Projection':
    case 'ValueProjection':
    case 'FilterProjection':
      return fieldsRead(node.left);
    case 'Comparator':
    case 'AndExpression':
    case 'OrExpression':
      return [node.left, node.right].flatMap(fieldsRead);
    case 'NotExpression':
    case 'Flatten':
      return fieldsRead(node.child);
    case 'Function':
    case 'MultiSelectList':
      return node.children.flatMap(fieldsRead);
    default:
      return [ANY_FIELD];
  }
}

function isTrueInPython(value: JSONValue): boolean {
  if (isList(value)) return value.length > 0;
  return isRecord(value) ? Object.keys(value).length > 0 : Boolean(value);
}

/** Whatever the API server sent was parsed from JSON. */
const isJson = (value: unknown): value is JSONObject => isRecord(value);

/** A rule's JMESPath expression. */
export class Query {
  readonly readsContext: boolean;
  readonly readsPastMetadata: boolean;
  private readonly tree: Node;

  /** Throws for bad syntax, an unknown function and an unknown field of `_context`. */
  constructor(text: string) {
    this.tree = compile(text, DIALECT);
    const tokens = tokenize(text, DIALECT).map(({ type, value }): { type: string; value: unknown } => ({
      type,
      value,
    }));
    tokens.forEach(({ type, value }, index) => {
      const isCall = type === 'UnquotedIdentifier' && tokens[index + 1]?.type === 'Lparen';
      if (isCall && !isRegistered(String(value))) throw new Error(`unknown function ${String(value)}()`);
      // Such a field came from a hook. As null it would make `!(_context.in_use)` true for everything.
      const field = value === '_context' && tokens[index + 1]?.type === 'Dot' ? tokens[index + 2] : undefined;
      if (field?.type.endsWith('Identifier') && !CONTEXT_FIELDS.includes(String(field.value))) {
        throw new Error(`_context has no ${String(field.value)}, only ${CONTEXT_FIELDS.join(' and ')}`);
      }
    });
    const fields = tokens.some(({ type }) => type === 'Root') ? [ANY_FIELD] : fieldsRead(this.tree);
    this.readsContext = fields.includes('_context') || fields.includes(ANY_FIELD);
    this.readsPastMetadata = fields.some((field) => !['metadata', 'apiVersion', 'kind', '_context'].includes(field));
  }

  matches(document: Record<string, unknown>): boolean {
    return isJson(document) && isTrueInPython(INTERPRETER.search(this.tree, document));
  }
}
