# profile.go explains each setting.

type "kubernetes_(labels|annotations|env)" {
  id = "apiVersion=${self.api_version},kind=${self.kind},name=${self.metadata[0].name}${try(",namespace=${coalesce(self.metadata[0].namespace)}", "")}"
  parents = {
    kubernetes_namespace      = self.metadata[0].namespace
    "kubernetes_${self.kind}" = join("/", compact([self.metadata[0].namespace, self.metadata[0].name]))
  }
  parts = ["labels", "annotations", "template_annotations", "env"]
}

type "kubernetes_(config_map|secret)_v1_data" { parts = ["data"] }
type "kubernetes_config_map_v1_data" {
  parents = { kubernetes_namespace = self.metadata[0].namespace, kubernetes_config_map = "${self.metadata[0].namespace}/${self.metadata[0].name}" }
}
type "kubernetes_secret_v1_data" {
  parents = { kubernetes_namespace = self.metadata[0].namespace, kubernetes_secret = "${self.metadata[0].namespace}/${self.metadata[0].name}" }
}

type "kubernetes_default_service_account(_v1)?" { takes_over = true }
type "kubernetes_token_request_v1" { skip = true }
type "kubernetes_(manifest|node_taint|certificate_signing_request(_v1)?)" { id = null }

type "kubernetes_.*" {
  id      = try("${self.metadata[0].namespace}/${self.metadata[0].name}", self.metadata[0].name)
  parents = { kubernetes_namespace = self.metadata[0].namespace }
}

type "kubectl_manifest" {
  id      = "${self.kind}/${self.name}"
  names   = ["namespace"]
  needs   = ["yaml_body"]
  lingers = true
  parents = { kubernetes_namespace = self.namespace }
}

# What take_ownership would take is no release, and may lie outside the namespace. Older providers lack it, and upgrade_install.
type "helm_release" {
  id         = try(self.take_ownership, false) == true ? null : self.name
  names      = ["namespace"]
  parents    = { kubernetes_namespace = try(self.take_ownership, false) == true ? null : self.namespace }
  takes_over = contains([try(self.upgrade_install, false), try(self.take_ownership, false), self.replace], true)
}
