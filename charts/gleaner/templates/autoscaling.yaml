{{- $scaling := .Values.worker.autoscaling }}
{{- $name := include "gleaner.name" . }}
{{- if and (ne $scaling.mode "none") (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) }}
{{- fail "worker.autoscaling.minReplicas is above maxReplicas" }}
{{- end }}
{{- if eq $scaling.mode "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "gleaner.metadata" (list . "worker") | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-worker }
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $scaling.targetCpuPercent }} }
{{- else if eq $scaling.mode "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "gleaner.metadata" (list . "worker") | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $name }}-worker }
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    {{- /* Waiting jobs are in a sorted set, which KEDA's Redis scalers for lists do not fit. */}}
    - type: prometheus
      metadata:
        serverAddress: {{ required "worker.autoscaling.mode=keda needs prometheusUrl" $scaling.prometheusUrl | quote }}
        query: 'max(gleaner_queue_jobs{namespace="{{ .Release.Namespace }}",state="waiting"})'
        threshold: {{ quote $scaling.jobsPerWorker }}
{{- end }}
