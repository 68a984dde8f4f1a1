apiVersion: tidewheel.dev/v1alpha1
kind: ScalingSchedule
metadata:
  name: environments
spec:
  timeZone: Europe/Berlin
  targets:
    - { kind: "*", selector: {}, namespaceSelector: { matchLabels: { env: staging } } }
  windows:
    - { name: office, days: Workdays, start: "08:00", end: "19:00", replicas: original, leadTime: 10m }
  otherwise: { replicas: 0 }
