import type { JSX } from 'preact';
import type { Row } from '../../protocol.js';
import { Badges } from '../parts/badges.js';
import { whole } from '../words.js';

export function RowName({ row }: { row: Row }): JSX.Element {
  const { name, namespace, kind, autoscaled } = row;
  const facts = [namespace, kind !== 'Deployment' && kind, autoscaled && 'HPA'].filter(Boolean);
  return (
    <>
      <b title={name}>{name}</b>
      <small>
        <Badges row={row} />
        <span>{facts.join(' · ')}</span>
      </small>
    </>
  );
}

export function RowSize({ row: { actual, isSwitch } }: { row: Row }): JSX.Element {
  const size = isSwitch ? ['off', 'on'][actual ?? -1] : actual !== undefined && whole(actual);
  return <span class={actual ? 'size' : 'size muted'}>{size || '–'}</span>;
}
