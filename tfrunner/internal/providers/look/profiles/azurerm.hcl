# profile.go explains each setting.

type "azurerm_.*" { id = null } # the provider looks for itself, and refuses an object that exists
type "azurerm_kubernetes_cluster" { serves = ["kube_config", "kube_admin_config"] }
type "azurerm_postgresql_flexible_server" { serves = ["fqdn"] }
