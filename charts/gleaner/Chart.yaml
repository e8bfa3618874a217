apiVersion: v2
name: gleaner
description: A garbage collector for the Kubernetes objects that Kubernetes cannot collect
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
keywords: [garbage-collection, cleanup, ttl, orphans]
annotations:
  artifacthub.io/license: Apache-2.0
