{{- /* Reads the objects that .Values.refs names, and fails with a description of each. Of secrets and config maps, it lists only Helm's own. */}}
{{- $found := list }}
{{- range $ref := .Values.refs }}
  {{- if $.Capabilities.APIVersions.Has (printf "%s/%s" .apiVersion .kind) }}
    {{- $answer := lookup .apiVersion .kind .namespace .name }}
    {{- range ternary $answer.items (compact (list $answer)) (empty .name) }}
      {{- $labels := default dict .metadata.labels }}
      {{- $object := dict "apiVersion" $ref.apiVersion "kind" $ref.kind "namespace" .metadata.namespace "name" .metadata.name }}
      {{- $object = merge $object (dict "uid" .metadata.uid "created" .metadata.creationTimestamp "labels" $labels) }}
      {{- with .metadata.annotations }}
        {{- $_ := set $object "hook" (hasKey . "helm.sh/hook") }}
        {{- if hasKey . "meta.helm.sh/release-name" }}
          {{- $_ := set $object "owner" (printf "%s/%s" (get . "meta.helm.sh/release-namespace") (get . "meta.helm.sh/release-name")) }}
        {{- end }}
      {{- end }}
      {{- if eq $ref.kind "CustomResourceDefinition" }}
        {{- $spec := .spec }}
        {{- range $spec.versions }}
          {{- if .served }}
            {{- $_ := set $object "defines" (dict "apiVersion" (printf "%s/%s" $spec.group .name) "kind" $spec.names.kind) }}
          {{- end }}
        {{- end }}
      {{- end }}
      {{- if or $ref.name (not (has $ref.kind (list "Secret" "ConfigMap"))) }}
        {{- $found = append $found $object }}
      {{- else if and (eq (toString $labels.owner) "helm") .data }}
        {{- if eq (toString $labels.name) $.Values.release }}
          {{- $_ := set $object "record" (ternary (b64dec .data.release) .data.release (eq $ref.kind "Secret")) }}
        {{- end }}
        {{- $found = append $found $object }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- fail (printf "found<%s>" (b64enc (toJson $found))) }}
