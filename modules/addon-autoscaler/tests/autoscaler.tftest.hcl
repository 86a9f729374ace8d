# Needs no account. The mocks are those in ../autoscaler.auto.tfmock.hcl, which only Terraform can read: OpenTofu has no source.
mock_provider "huaweicloud" {
  source = "."
}

variables {
  cluster_name  = "prod"
  region_name   = "cn-north-4"
  addon_version = "1.32.5"
}

run "by_name" {
  assert {
    condition = (
      data.huaweicloud_cce_clusters.this[0].name == "prod" && data.huaweicloud_cce_clusters.this[0].region == "cn-north-4" &&
      data.huaweicloud_identity_projects.this[0].name == "cn-north-4"
    )
    error_message = "The cluster and the project are not looked up by their names."
  }
  assert {
    condition     = output.cluster_id == "11111111-1111-1111-1111-111111111111" && output.project_id == "22222222222222222222222222222222"
    error_message = "The ids are not those that were looked up."
  }
  assert {
    condition = alltrue([
      for found in [data.huaweicloud_cce_addon_template.this, huaweicloud_cce_addon.this] : found.region == "cn-north-4" && found.version == "1.32.5"
    ]) && data.huaweicloud_cce_addon_template.this.name == "autoscaler" && huaweicloud_cce_addon.this.template_name == "autoscaler"
    error_message = "The add-on and its template are not the ones asked for."
  }
  assert {
    condition = (
      jsondecode(huaweicloud_cce_addon.this.values[0].basic_json).platform == "linux-amd64" &&
      jsondecode(huaweicloud_cce_addon.this.values[0].flavor_json).name == "Single" &&
      jsondecode(huaweicloud_cce_addon.this.values[0].custom_json) == merge(local.defaults, { cluster_id = output.cluster_id, tenant_id = output.project_id })
    )
    error_message = "With no settings, the add-on does not get the template's."
  }
  assert {
    condition     = output.id == huaweicloud_cce_addon.this.id && output.status == "running" && output.version == "1.32.5"
    error_message = "The outputs are not the add-on's."
  }
}

run "by_id" {
  command = plan
  variables {
    cluster_id  = "my-cluster"
    project_id  = "my-project"
    region_name = null
  }
  assert {
    condition     = local.region == null
    error_message = "With no region_name, the region is not left to the provider."
  }
  assert {
    condition     = length(data.huaweicloud_cce_clusters.this) + length(data.huaweicloud_identity_projects.this) == 0
    error_message = "An id was given, yet a look-up ran."
  }
  assert {
    condition     = output.cluster_id == "my-cluster" && output.project_id == "my-project"
    error_message = "The ids do not win over the names."
  }
}

run "every_setting_at_its_lowest" {
  command = plan
  variables {
    flavor                           = "flavor2"
    scale_down_enabled               = true
    scale_down_delay_after_add       = 0
    scale_down_delay_after_delete    = 0
    scale_down_delay_after_failure   = 0
    scale_down_unneeded_time         = 0
    scale_down_utilization_threshold = 0
    scale_up_cpu_threshold           = 0
    scale_up_memory_threshold        = 0
    max_nodes                        = 1
    max_cores                        = 1
    max_memory_gib                   = 1
    settings                         = { logLevel = 2, expander = null }
    tolerations = [
      { key = "a", value = "b" },
      { operator = "Exists", effect = "NoExecute", toleration_seconds = 60 },
      { key = "c", effect = "NoSchedule" },
      { key = "d", effect = "PreferNoSchedule" },
    ]
  }
  assert {
    condition = jsondecode(huaweicloud_cce_addon.this.values[0].custom_json) == merge(local.defaults, {
      cluster_id                     = output.cluster_id
      tenant_id                      = output.project_id
      scaleDownEnabled               = true
      scaleDownDelayAfterAdd         = 0
      scaleDownDelayAfterDelete      = 0
      scaleDownDelayAfterFailure     = 0
      scaleDownUnneededTime          = 0
      scaleDownUtilizationThreshold  = 0
      scaleUpCpuUtilizationThreshold = 0
      scaleUpMemUtilizationThreshold = 0
      maxNodesTotal                  = 1
      coresTotal                     = 1
      memoryTotal                    = 1
      logLevel                       = 2
      tolerations = [
        { key = "a", operator = "Equal", value = "b" },
        { operator = "Exists", effect = "NoExecute", tolerationSeconds = 60 },
        { key = "c", operator = "Equal", effect = "NoSchedule" },
        { key = "d", operator = "Equal", effect = "PreferNoSchedule" },
      ]
    })
    error_message = "A setting does not reach the add-on under the template's key."
  }
  assert {
    condition     = jsondecode(huaweicloud_cce_addon.this.values[0].flavor_json).name == "HA"
    error_message = "The flavor is not the one asked for."
  }
}

run "thresholds_at_their_highest" {
  command = plan
  variables {
    scale_down_utilization_threshold = 1
    scale_up_cpu_threshold           = 1
    scale_up_memory_threshold        = 1
  }
}

run "too_low" {
  command = plan
  variables {
    addon_version                    = "1.32"
    scale_down_delay_after_add       = -1
    scale_down_delay_after_delete    = -1
    scale_down_delay_after_failure   = -1
    scale_down_unneeded_time         = -1
    scale_down_utilization_threshold = -0.1
    scale_up_cpu_threshold           = -0.1
    scale_up_memory_threshold        = -0.1
    max_nodes                        = 0
    max_cores                        = 0
    max_memory_gib                   = 0
    tolerations                      = [{ operator = "Exists", value = "a" }]
    settings                         = { cluster_id = "a" }
  }
  expect_failures = [
    var.addon_version, var.scale_down_delay_after_add, var.scale_down_delay_after_delete, var.scale_down_delay_after_failure,
    var.scale_down_unneeded_time, var.scale_down_utilization_threshold, var.scale_up_cpu_threshold, var.scale_up_memory_threshold,
    var.max_nodes, var.max_cores, var.max_memory_gib, var.tolerations, var.settings,
  ]
}

run "fractions" {
  command = plan
  variables {
    scale_down_delay_after_add       = 1.5
    scale_down_delay_after_delete    = 1.5
    scale_down_delay_after_failure   = 1.5
    scale_down_unneeded_time         = 1.5
    scale_down_utilization_threshold = 1.5
    scale_up_cpu_threshold           = 1.5
    scale_up_memory_threshold        = 1.5
    max_nodes                        = 1.5
    max_cores                        = 1.5
    max_memory_gib                   = 1.5
    tolerations                      = [{ key = "a", effect = "Never" }]
    settings                         = "a"
  }
  expect_failures = [
    var.scale_down_delay_after_add, var.scale_down_delay_after_delete, var.scale_down_delay_after_failure,
    var.scale_down_unneeded_time, var.scale_down_utilization_threshold, var.scale_up_cpu_threshold, var.scale_up_memory_threshold,
    var.max_nodes, var.max_cores, var.max_memory_gib, var.tolerations, var.settings,
  ]
}

run "seconds_without_no_execute" {
  command = plan
  variables {
    tolerations = [{ key = "a", toleration_seconds = 1 }]
    settings    = { tenant_id = "a" }
  }
  expect_failures = [var.tolerations, var.settings]
}

run "nothing_chosen" {
  command = plan
  variables {
    cluster_name = null
    region_name  = null
  }
  expect_failures = [data.huaweicloud_cce_clusters.this, data.huaweicloud_identity_projects.this]
}

run "unknown_flavor" {
  command = plan
  variables { flavor = "custom" }
  expect_failures = [huaweicloud_cce_addon.this]
}

run "unknown_setting" {
  command = plan
  variables { settings = { loglevel = 2 } }
  expect_failures = [huaweicloud_cce_addon.this]
}

run "mistyped_setting" {
  command = plan
  variables { settings = { logLevel = "2" } }
  expect_failures = [huaweicloud_cce_addon.this]
}

run "setting_given_twice" {
  command = plan
  variables {
    max_nodes = 2
    settings  = { maxNodesTotal = 3 }
  }
  expect_failures = [huaweicloud_cce_addon.this]
}

run "nothing_found" {
  command = plan
  override_data {
    target = data.huaweicloud_cce_clusters.this[0]
    values = { ids = [], clusters = [] }
  }
  override_data {
    target = data.huaweicloud_identity_projects.this[0]
    values = { projects = [] }
  }
  expect_failures = [data.huaweicloud_cce_clusters.this, data.huaweicloud_identity_projects.this]
}

run "two_clusters_of_one_name" {
  command = plan
  override_data {
    target = data.huaweicloud_cce_clusters.this[0]
    values = { ids = ["a", "b"] }
  }
  expect_failures = [data.huaweicloud_cce_clusters.this]
}

run "version_for_another_cluster" {
  command = plan
  override_data {
    target = data.huaweicloud_cce_addon_template.this
    values = { support_version = [{ virtual_machine = ["v1.33.*"], bare_metal = [] }] }
  }
  expect_failures = [data.huaweicloud_cce_addon_template.this]
}
