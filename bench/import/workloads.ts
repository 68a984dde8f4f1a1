const WORKLOADS_PER_NAMESPACE = 50;
const ZONES = ['Europe/Berlin', 'America/New_York', 'Asia/Tokyo'];

/** Annotated Deployments as YAML. Every tenth has hours of its own, so the schedules grow with the workloads. */
export function workloads(count: number): string {
  return Array.from({ length: count }, (_, index) => {
    const team = Math.floor(index / WORKLOADS_PER_NAMESPACE);
    const own = index % 10 === 0 ? index / 10 : 0;
    const [start, end] = [own % 60, Math.floor(own / 60) % 60].map((minute) => String(minute).padStart(2, '0'));
    return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-${index}
  namespace: team-${team}
  annotations:
    downscaler/uptime: Mon-Fri 07:${start}-19:${end} ${ZONES[team % ZONES.length]}
spec:
  replicas: ${1 + (index % 5)}
  selector: { matchLabels: { app: app-${index} } }
  template:
    metadata: { labels: { app: app-${index} } }
    spec: { containers: [{ name: main, image: example.com/app }] }
`;
  }).join('---\n');
}
