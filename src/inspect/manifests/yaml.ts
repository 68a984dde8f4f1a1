import { Composer, CST, type Document, isScalar, Lexer, LineCounter, Parser, type Tags, visit } from 'yaml';
import { type Input, InputError } from '../input.js';

export const MAX_ALIASES = 1000;
const MAX_LEVELS = 200;

/** kubectl reads YAML 1.1, in which `off` is false, but leaves dates and times such as 9:00 as text. */
const AS_KUBECTL = {
  version: '1.1',
  // The library's own check takes quadratic time.
  uniqueKeys: false,
  customTags: (tags: Tags): Tags => tags.flatMap(asKubectlReads),
} as const;

function asKubectlReads(tag: Tags[number]): Tags {
  if (typeof tag === 'string' || tag.collection) return [tag];
  if (tag.format === 'TIME' || tag.tag.endsWith(':timestamp')) return [];
  // The library takes `e2` and `.` for numbers.
  return tag.tag.endsWith(':float')
    ? [{ ...tag, test: new RegExp(`^(?![-+]?\\.?([eE]|$))${tag.test?.source}`) }]
    : [tag];
}

export function parseYaml(input: Input, lines: LineCounter = new LineCounter()): Iterable<Document.Parsed> {
  return new Composer(AS_KUBECTL).compose(withinLimits(input, lines));
}

/** Checked while the text is read, since the library's work grows faster than either count. */
function* withinLimits({ name: file, text }: Input, lines: LineCounter): Iterable<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const refusal = (message: string): InputError => new InputError([{ file, line: lines.lineStarts.length, message }]);
  lines.addNewLine(0);
  let aliases = 0;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme === '---') aliases = 0;
    if (lexeme.startsWith('*') && previous !== CST.SCALAR && ++aliases > MAX_ALIASES) {
      throw refusal(`The document has more than ${MAX_ALIASES} aliases. Write the values out, or split it.`);
    }
    if (parser.stack.length > MAX_LEVELS) {
      throw refusal(`The document is more than ${MAX_LEVELS} levels deep. Check its brackets and indentation.`);
    }
    previous = lexeme;
    yield* parser.next(lexeme);
  }
  yield* parser.end();
}

interface YamlError {
  readonly offset: number;
  readonly message: string;
}

export const QUOTE_STAR = 'Put a value that begins with *, such as a cron expression, in quotes.';

export function errorIn(document: Document.Parsed, text: string): YamlError | undefined {
  return syntaxError(document, text) ?? duplicateKey(document);
}

function syntaxError({ errors: [error] }: Document.Parsed, text: string): YamlError | undefined {
  if (!error) return undefined;
  const [offset] = error.pos;
  const line = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1)[0] ?? '';
  let fix = 'Check the indentation, quotes and brackets here and on the line before.';
  if (error.code === 'TAB_AS_INDENT') fix = 'Indent with spaces.';
  else if (/[\u00a0\u3000]/.test(line)) fix = 'The line has a no-break or wide space. Type a plain one.';
  else if (line.startsWith('```')) fix = 'Remove the Markdown fences around the manifest.';
  else if (/[:-]\s+\*/.test(line)) fix = QUOTE_STAR;
  return { offset, message: `This is not valid YAML: ${error.message}. ${fix}` };
}

function duplicateKey(document: Document.Parsed): YamlError | undefined {
  let found: YamlError | undefined;
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) {
          const fix = key.value === 'apiVersion' ? 'Put a line of --- between two objects.' : 'Remove one.';
          found ??= { offset: key.range?.[0] ?? 0, message: `"${key.value}" is given twice. ${fix}` };
        }
        seen.add(key.value);
      }
    },
  });
  return found;
}
