apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  team: {{ .Values.team | quote }}
