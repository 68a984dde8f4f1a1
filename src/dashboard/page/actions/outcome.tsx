import type { JSX } from 'preact';
import type { ActionPreview } from '../../protocol.js';
import { usePage } from '../context.js';
import { Callout } from '../parts/messages.js';
import { dateTime, duration } from '../time.js';
import { counted } from '../words.js';

/** What an action will change. */
export function Outcome({ preview }: { preview: ActionPreview }): JSX.Element {
  const { live, zone } = usePage();
  const { action, effects, affected, write, refusal, planUnknown } = preview;
  if (!write && !refusal) {
    const obstacle = effects.find((effect) => effect.obstacle)?.obstacle;
    const nothing = action.verb === 'clear' ? 'There is no override here to remove.' : 'No label needs to change.';
    return (
      <Callout tone="note">
        {nothing} {obstacle}
      </Callout>
    );
  }
  const until = 'until' in action && action.verb !== 'clear' ? action.until : undefined;
  return (
    <>
      <div class="effects">
        <table>
          <thead>
            <tr>
              <th>Workload</th>
              <th>Now</th>
              <th>Becomes</th>
            </tr>
          </thead>
          <tbody>
            {effects.map(({ target, before, after, unchanged, obstacle }) => (
              <tr key={target}>
                <th scope="row">
                  {target.replace('/Deployment/', '/')}
                  {obstacle && <small>{obstacle}</small>}
                </th>
                <td>{before}</td>
                <td class={unchanged ? 'muted' : 'strong'}>{unchanged ? 'unchanged' : after}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {affected > effects.length && <p class="muted">And {counted(affected - effects.length, 'other workload')}.</p>}
      {until !== undefined && (
        <p>
          {typeof until === 'number'
            ? `It ends ${dateTime(until, zone)} (${zone.name}), in ${duration(until - live.now)}.`
            : 'It lasts until someone clears it.'}
          {planUnknown && ' The next change is unknown, because a schedule is unreadable or invalid.'}
        </p>
      )}
      {write && <p class="muted write">{write}</p>}
    </>
  );
}
