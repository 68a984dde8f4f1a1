apiVersion: tidewheel.dev/v1alpha1
kind: ScalingSchedule
metadata:
  name: month-end
spec:
  timeZone: Asia/Singapore
  targets:
    - { kind: StatefulSet, name: billing }
  windows:
    - { name: closing, days: Workdays, daysOfMonth: [-2, -1], start: "18:00", end: "06:00", atLeast: 12 }
