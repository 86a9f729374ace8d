locals {
  region     = var.region_name != "" ? var.region_name : null
  cluster    = try(data.huaweicloud_cce_clusters.this[0].clusters[0], null)
  project_id = var.project_id != "" ? var.project_id : data.huaweicloud_identity_projects.this[0].projects[0].id

  template = jsondecode(data.huaweicloud_cce_addon_template.this.spec)
  defaults = local.template.parameters.custom

  flavors        = { for key, flavor in local.template.parameters : key => flavor if startswith(key, "flavor") }
  flavor_choices = [for key, flavor in local.flavors : try("${key} (${flavor.name})", key)]
}

# What the caller changes, under the template's names. Null keeps the template's default.
locals {
  typed_settings = { for key, value in {
    scaleDownEnabled               = var.scale_down_enabled
    scaleDownDelayAfterAdd         = var.scale_down_delay_after_add
    scaleDownDelayAfterDelete      = var.scale_down_delay_after_delete
    scaleDownDelayAfterFailure     = var.scale_down_delay_after_failure
    scaleDownUnneededTime          = var.scale_down_unneeded_time
    scaleDownUtilizationThreshold  = var.scale_down_utilization_threshold
    scaleUpCpuUtilizationThreshold = var.scale_up_cpu_threshold
    scaleUpMemUtilizationThreshold = var.scale_up_memory_threshold
    maxNodesTotal                  = var.max_nodes
    coresTotal                     = var.max_cores
    memoryTotal                    = var.max_memory_gib
    tolerations                    = local.tolerations
  } : key => value if value != null }

  tolerations = var.tolerations == null ? null : [
    for t in var.tolerations : { for key, value in {
      key               = t.key
      operator          = t.operator
      value             = t.value
      effect            = t.effect
      tolerationSeconds = t.toleration_seconds
    } : key => value if value != null }
  ]

  other_settings = { for key, value in var.settings : key => value if value != null }

  custom = merge(local.defaults, local.other_settings, local.typed_settings, {
    cluster_id = data.huaweicloud_cce_addon_template.this.cluster_id
    tenant_id  = local.project_id
  })
}

# Mistakes in the settings, for the add-on's preconditions.
locals {
  unknown_settings  = setsubtract(concat(keys(var.settings), keys(local.typed_settings)), keys(local.defaults))
  repeated_settings = setintersection(keys(local.other_settings), keys(local.typed_settings))

  # The first character of a value's JSON tells its type; anything else is a number.
  json_types = { "\"" = "a string", "t" = "a bool", "f" = "a bool", "[" = "a list", "{" = "an object" }

  wanted_types = {
    for key, value in local.defaults : key => lookup(local.json_types, substr(jsonencode(value), 0, 1), "a number") if value != null
  }
  mistyped_settings = [
    for key, wanted in local.wanted_types : "${key} must be ${wanted}"
    if try(lookup(local.json_types, substr(jsonencode(local.other_settings[key]), 0, 1), "a number"), wanted) != wanted
  ]
}
