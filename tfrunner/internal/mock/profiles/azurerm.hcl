sources = ["hashicorp/azurerm"]

keep     = ["features", "subscription_id", "tenant_id", "environment"]
from_env = { subscription_id = ["ARM_SUBSCRIPTION_ID"], tenant_id = ["ARM_TENANT_ID"] }
defaults = {
  features        = [{}]
  subscription_id = "00000000-0000-0000-0000-000000000000"
  tenant_id       = "00000000-0000-0000-0000-000000000000"
}

set = {
  use_cli                         = false
  use_msi                         = true
  msi_endpoint                    = "${listener}/token"
  resource_provider_registrations = "none"
  skip_provider_registration      = strcontains(arguments, "resource_provider_registrations") ? null : true
}
env = { ARM_PROVIDER_ENHANCED_VALIDATION = "false" }

# An unsigned token, from which the provider reads who it is.
pages = [
  ["/token ", jsonencode({
    token_type = "Bearer"
    expires_in = "86400"
    expires_on = "4102444800"
    access_token = join(".", [for part in [
      { alg = "none" },
      {
        oid   = "00000000-0000-0000-0000-000000000000"
        tid   = "00000000-0000-0000-0000-000000000000"
        appid = "00000000-0000-0000-0000-000000000000"
      },
      {},
    ] : replace(base64encode(jsonencode(part)), "=", "")])
  })],
]

values = { groups = "/subscriptions/${subscription_id}/resourceGroups" }

assigned = ["\\.(user_assigned_identity_id|role_definition_id|node_resource_group)"]

exact = [
  ["azurerm_resource_group\\.id", "{groups}/{name}"],
  ["azurerm_subscription\\.id", "/subscriptions/{subscription_id}"],
  ["azurerm_(virtual_network|network_security_group|network_interface|route_table|nat_gateway|private_endpoint|private_dns_zone|application_gateway)\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Network/{@types}/{name}"],
  ["azurerm_subnet\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Network/virtualNetworks/{virtual_network_name}/subnets/{name}"],
  ["azurerm_public_ip\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Network/publicIPAddresses/{name}"],
  ["azurerm_lb\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Network/loadBalancers/{name}"],
  ["azurerm_dns_zone\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Network/dnsZones/{name}"],
  ["azurerm_storage_account\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Storage/storageAccounts/{name}"],
  ["azurerm_key_vault\\.id", "{groups}/{resource_group_name}/providers/Microsoft.KeyVault/vaults/{name}"],
  ["azurerm_kubernetes_cluster\\.id", "{groups}/{resource_group_name}/providers/Microsoft.ContainerService/managedClusters/{name}"],
  ["azurerm_kubernetes_cluster_node_pool\\.id", "{kubernetes_cluster_id}/agentPools/{name}"],
  ["azurerm_container_registry\\.id", "{groups}/{resource_group_name}/providers/Microsoft.ContainerRegistry/registries/{name}"],
  ["azurerm_user_assigned_identity\\.id", "{groups}/{resource_group_name}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}"],
  ["azurerm_((linux|windows)_)?virtual_machine\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Compute/virtualMachines/{name}"],
  ["azurerm_managed_disk\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Compute/disks/{name}"],
  ["azurerm_log_analytics_workspace\\.id", "{groups}/{resource_group_name}/providers/Microsoft.OperationalInsights/workspaces/{name}"],
  ["azurerm_application_insights\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Insights/components/{name}"],
  ["azurerm_service_plan\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Web/serverFarms/{name}"],
  ["azurerm_(linux|windows)_(web|function)_app\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Web/sites/{name}"],
  ["azurerm_mssql_server\\.id", "{groups}/{resource_group_name}/providers/Microsoft.Sql/servers/{name}"],
  ["azurerm_mssql_database\\.id", "{server_id}/databases/{name}"],
  ["azurerm_postgresql_flexible_server\\.id", "{groups}/{resource_group_name}/providers/Microsoft.DBforPostgreSQL/flexibleServers/{name}"],
  ["azurerm_cosmosdb_account\\.id", "{groups}/{resource_group_name}/providers/Microsoft.DocumentDB/databaseAccounts/{name}"],
  ["azurerm_role_assignment\\.name", "{@uuid}"],
  ["azurerm_role_assignment\\.id", "{scope}/providers/Microsoft.Authorization/roleAssignments/{name}"],
]

forms = [
  ["[._](client|object|principal)_id|^azurerm_log_analytics_workspace\\.workspace_id", "{@uuid}"],
  ["\\.tenant_id", "{tenant_id}"],
  ["\\.subscription_id", "{subscription_id}"],
  ["\\.location", "westeurope"],
  ["\\.user_assigned_identity_id", "{groups}/{@token}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{@token}"],
  ["\\.role_definition_id", "/subscriptions/{subscription_id}/providers/Microsoft.Authorization/roleDefinitions/{@uuid}"],
  # The provider parses every id that it is given. The token keeps this one from its validation.
  ["^\\w+\\.id", "{groups}/{resource_group_name|@token}/providers/Microsoft.{@token}/{@types}/{name|@token}"],
]
