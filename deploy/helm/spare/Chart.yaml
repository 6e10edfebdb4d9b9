apiVersion: v2
name: spare
description: Recommends the next product to anonymous shoppers, and retrains each night.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
