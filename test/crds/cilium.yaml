apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ciliumendpoints.cilium.io
spec:
  group: cilium.io
  scope: Namespaced
  names: { kind: CiliumEndpoint, plural: ciliumendpoints, shortNames: [cep] }
  versions:
    - name: v2
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
