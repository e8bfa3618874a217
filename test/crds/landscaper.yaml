apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deployitems.landscaper.gardener.cloud
spec:
  group: landscaper.gardener.cloud
  scope: Namespaced
  names: { kind: DeployItem, plural: deployitems }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
