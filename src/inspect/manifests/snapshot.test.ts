import { expect, test } from 'vitest';
import { scaler, schedule, yamlOf } from '../../../test/inspect/manifests.js';
import { snapshotOfManifests } from './snapshot.js';

const GOOD = `apiVersion: tidewheel.dev/v1alpha1
kind: ScalingSchedule
metadata:
  name: shop
spec:
  timeZone: Europe/Berlin
  targets:
    - { kind: Deployment, name: web }
  windows:
    - name: office
      start: 9:00
      end: 18:30
      until: 2030-01-01
      replicas: 10
`;

const read = (text: string) => snapshotOfManifests([{ name: 'a.yaml', text }], { from: 0 });
const schedulesIn = (text: string) => [...read(text).model.schedules.all()];

function problemsIn(text: string): string {
  try {
    read(text);
  } catch (error) {
    return error.message;
  }
  throw new Error('It was accepted.');
}

test.each([
  ['CRLF', GOOD.replaceAll('\n', '\r\n')],
  ['lone CRs', `# A comment\n${GOOD}`.replaceAll('\n', '\r')],
  ['a BOM', `\uFEFF${GOOD}`],
  ['empty documents', `---\n# nothing\n---\n${GOOD}---\n\n...\n`],
  ['other kinds', `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: x }\n---\n${GOOD}`],
  ['another project’s kind of the same name', `${GOOD}---\napiVersion: zalando.org/v1\nkind: ScalingSchedule\n`],
  ['a List', `apiVersion: v1\nkind: List\nitems:\n- ${GOOD.replaceAll('\n', '\n  ')}`],
  ['an empty field', `${GOOD}  otherwise:\n`],
  ['a merge key', GOOD.replace('replicas: 10', '<<: { replicas: 10 }')],
  ['an exported status', `${GOOD}status: { targets: 1 }\n`],
])('a file with %s reads like a clean one', (_, text) => {
  expect(schedulesIn(text)).toEqual(schedulesIn(GOOD));
  expect(schedulesIn(text)[0].windows[0].time.until).toBe(Date.parse('2029-12-31T23:00Z'));
});

test.each([
  ['replicas: 10', 'replica: 10', 'a.yaml:14: spec.windows[0].replica: There is no such field. Write replicas.'],
  ['timeZone', 'timezone', 'a.yaml:6: spec.timezone: There is no such field. Write timeZone.'],
  [
    'replicas: 10',
    'replicas: "10"',
    'a.yaml:14: spec.windows[0].replicas: "10" is not a size: write a number with no quotes',
  ],
  ['replicas: 10', 'replicas: -1', 'a.yaml:14: spec.windows[0].replicas: -1 is out of range. Write at least 0.'],
  ['name: office', 'name: off', 'a.yaml:10: spec.windows[0].name: false is not text. Put it in quotes: YAML reads'],
  ['Europe/Berlin', 'Berlin', 'a.yaml:6: spec.timeZone: "Berlin" is not an IANA time zone. Write Europe/Berlin.'],
  ['2030-01-01', '2030-02-30', 'a.yaml:13: spec.windows[0].until: "2030-02-30" is not a date'],
  ['until: 2030-01-01', 'days: Mon-Fry', 'a.yaml:13: spec.windows[0].days: "Mon-Fry" is not a day'],
  ['until: 2030-01-01', 'rampUp: 5 moons', 'a.yaml:13: spec.windows[0].rampUp: "5 moons" is not a duration'],
  ['until: 2030-01-01', 'end: 19:00', 'a.yaml:13: "end" is given twice'],
  ['      end', '\tend', 'a.yaml:12: This is not valid YAML'],
  ['kind: S', 'kind:\u00a0S', 'no-break or wide space'],
  ['9:00', '* * *', 'Put a value that begins with *'],
  ['name: shop', 'name: Shop', 'a.yaml:4: metadata.name: "Shop" is not allowed. Write lower-case'],
  ['v1alpha1', 'v1', 'a.yaml:1: apiVersion: "tidewheel.dev/v1" has no ScalingSchedule. Write tidewheel.dev/v1alpha1.'],
  ['tidewheel.dev', 'tidewhel.dev', 'Write tidewheel.dev/v1alpha1.'],
  [
    'ScalingSchedule',
    'scalingschedules',
    'a.yaml:2: kind: There is no kind "scalingschedules". Write ScalingSchedule.',
  ],
  ['ScalingSchedule', 'ＳｃａｌｉｎｇＳｃｈｅｄｕｌｅ', 'Write ScalingSchedule.'],
  ['kind: ScalingSchedule\n', '', 'a.yaml:1: This is no Kubernetes object: it has no kind.'],
  ['spec:\n', 'spec:\n  calendar: works\n', 'a.yaml:6: spec.calendar: Calendar "works" is not in the files.'],
])('"%s" as "%s" is reported with its line and a fix', (good, bad, message) => {
  expect(problemsIn(GOOD.replace(good, bad))).toContain(message);
});

test('lines count from the top of the file, through documents and Lists', () => {
  const list = `apiVersion: v1\nkind: List\nitems:\n- ${GOOD.replace('18:30', '25:00').replaceAll('\n', '\n  ')}`;
  expect(problemsIn(`${GOOD}# next\n--- # here\n${list}`)).toContain('a.yaml:31: spec.windows[0].end: "25:00"');
});

test('the problems of all objects are reported at once', () => {
  const text = yamlOf(scaler({ start: 25, colour: 'red' }), schedule({ timeZone: 'Mars' }));
  expect(problemsIn(text)).toMatch(/^3 problems\n.*spec\.start.*\n.*spec\.colour.*\n.*spec\.timeZone/);
});

test('a bad default zone is reported at the field that would replace it', () => {
  const inputs = [{ name: 'a.yaml', text: yamlOf(scaler({ timeZone: undefined })) }];
  expect(() => snapshotOfManifests(inputs, { from: 0, defaultZone: 'Mars' })).toThrow(
    /^a.yaml:\d+: spec.timeZone: It is not set, so the operator’s TZ applies. "Mars" is not/,
  );
});

test('input past a limit is refused', () => {
  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  expect(problemsIn(['a0: &a0 x', ...levels].join('\n'))).toContain('past 1000 uses of an alias');
  expect(problemsIn(`a: &a 1\nb: [${'*a, '.repeat(1001)}]`)).toContain('a.yaml:2: The document has more than 1000');
  expect(problemsIn('['.repeat(1e6))).toContain('more than 200 levels deep');
  expect(problemsIn('a: &a [*a]')).toContain('The document expands');
  expect(problemsIn('#'.repeat(2 ** 24 + 1))).toContain('larger than 16 MiB');
  expect(problemsIn(Buffer.from(GOOD, 'utf16le').toString())).toContain('Save it as UTF-8');
});
