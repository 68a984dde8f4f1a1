import { canPause, formatSize, type Size, type SpecifiedSize } from '../engine/index.js';

/** Such as `3 replicas`, `HPA 2-10` or `suspended`. */
export function describeSize(size: Size): string {
  if (size.type === 'bounds') return `${autoscalerName(size)} ${shortly(size)}`;
  if (size.type === 'switch') return size.on ? 'not suspended' : 'suspended';
  if (size.replicas === undefined) return 'no size set';
  return size.replicas === 1 ? '1 replica' : `${size.replicas} replicas`;
}

/** Such as `3 → 0`, `HPA 2-10 → 5-20` or `resumed`. */
export function describeResize(from: Size, to: Size): string {
  if (to.type === 'switch') return to.on ? 'resumed' : 'suspended';
  return `${to.type === 'bounds' ? `${autoscalerName(to)} ` : ''}${shortly(from)} → ${shortly(to)}`;
}

function shortly(size: Size): string {
  return size.type === 'bounds' ? `${size.min}-${size.max}${size.paused ? ' paused' : ''}` : formatSize(size);
}

/** What to call the autoscaler that has this size. */
export function autoscalerName(size: Size): string {
  return canPause(size) ? 'ScaledObject' : 'HPA';
}

/** Such as `3`, `min 4, max 20`, `50%` or `original`. */
export function describeWindowSize(size: SpecifiedSize | undefined): string {
  if (size?.atLeast !== undefined) return `at least ${size.atLeast}`;
  if (size?.percent !== undefined && size.percent !== 100) return `${size.percent}%`;
  const parts = [
    size?.replicas !== undefined && `${size.replicas}`,
    size?.minReplicas !== undefined && `min ${size.minReplicas}`,
    size?.maxReplicas !== undefined && `max ${size.maxReplicas}`,
  ];
  return parts.filter(Boolean).join(', ') || 'original';
}
