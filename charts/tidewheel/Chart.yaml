apiVersion: v2
name: tidewheel
description: Scales Kubernetes workloads by clock and calendar
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.16.0-0"
keywords: [autoscaling, cron, calendar, scheduler]
