apiVersion: v2
name: veneer
description: Guardrails for Karpenter NodePools, and NodeOverlays that follow preferences and prepaid commitments.
type: application
version: 0.2.0
appVersion: "0.2.0"
# matchConditions are on by default from 1.28. The suffix admits EKS's version strings.
kubeVersion: ">=1.28.0-0"
keywords: [karpenter, admission, savings-plans]
