variable "cluster_id" {
  description = "The id of the cluster. Either this or cluster_name is required, and this one wins."
  type        = string
  default     = ""
  nullable    = false
}

variable "cluster_name" {
  description = "The name of the cluster, looked up when cluster_id is not set."
  type        = string
  default     = ""
  nullable    = false
}

variable "project_id" {
  description = "The id of the cluster's project. Either this or region_name is required."
  type        = string
  default     = ""
  nullable    = false
}

variable "region_name" {
  description = "The cluster's region, if not the provider's. Its project is looked up when project_id is not set."
  type        = string
  default     = ""
  nullable    = false
}

variable "addon_template_name" {
  description = "The name of the add-on template."
  type        = string
  default     = "autoscaler"
  nullable    = false
}

variable "addon_version" {
  description = "The exact version of the add-on. It must fit the cluster: 1.32.x goes with v1.32."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^\\d+\\.\\d+\\.\\d+", var.addon_version))
    error_message = "Set addon_version to a full version, such as 1.32.5."
  }
}

variable "flavor" {
  description = "The template's flavor, which sets replicas and resources: flavor1, flavor2 and so on."
  type        = string
  default     = "flavor1"
  nullable    = false
}

# From here on, null keeps the template's default.

variable "scale_down_enabled" {
  description = "Whether nodes that are not needed are removed."
  type        = bool
  default     = null
}

variable "scale_down_delay_after_add" {
  description = "Minutes without scale-down after a node is added."
  type        = number
  default     = null

  validation {
    condition     = var.scale_down_delay_after_add == null ? true : var.scale_down_delay_after_add >= 0 && var.scale_down_delay_after_add % 1 == 0
    error_message = "Set scale_down_delay_after_add to a whole number of minutes, 0 or more."
  }
}

variable "scale_down_delay_after_delete" {
  description = "Minutes without scale-down after a node is removed."
  type        = number
  default     = null

  validation {
    condition     = var.scale_down_delay_after_delete == null ? true : var.scale_down_delay_after_delete >= 0 && var.scale_down_delay_after_delete % 1 == 0
    error_message = "Set scale_down_delay_after_delete to a whole number of minutes, 0 or more."
  }
}

variable "scale_down_delay_after_failure" {
  description = "Minutes without scale-down after one has failed."
  type        = number
  default     = null

  validation {
    condition     = var.scale_down_delay_after_failure == null ? true : var.scale_down_delay_after_failure >= 0 && var.scale_down_delay_after_failure % 1 == 0
    error_message = "Set scale_down_delay_after_failure to a whole number of minutes, 0 or more."
  }
}

variable "scale_down_unneeded_time" {
  description = "Minutes that a node must be unneeded before it is removed."
  type        = number
  default     = null

  validation {
    condition     = var.scale_down_unneeded_time == null ? true : var.scale_down_unneeded_time >= 0 && var.scale_down_unneeded_time % 1 == 0
    error_message = "Set scale_down_unneeded_time to a whole number of minutes, 0 or more."
  }
}

variable "scale_down_utilization_threshold" {
  description = "The share of a node in use below which it counts as unneeded."
  type        = number
  default     = null

  validation {
    condition     = var.scale_down_utilization_threshold == null ? true : var.scale_down_utilization_threshold >= 0 && var.scale_down_utilization_threshold <= 1
    error_message = "Set scale_down_utilization_threshold to a fraction from 0 to 1."
  }
}

variable "scale_up_cpu_threshold" {
  description = "The share of the cluster's CPU in use above which nodes are added."
  type        = number
  default     = null

  validation {
    condition     = var.scale_up_cpu_threshold == null ? true : var.scale_up_cpu_threshold >= 0 && var.scale_up_cpu_threshold <= 1
    error_message = "Set scale_up_cpu_threshold to a fraction from 0 to 1."
  }
}

variable "scale_up_memory_threshold" {
  description = "The share of the cluster's memory in use above which nodes are added."
  type        = number
  default     = null

  validation {
    condition     = var.scale_up_memory_threshold == null ? true : var.scale_up_memory_threshold >= 0 && var.scale_up_memory_threshold <= 1
    error_message = "Set scale_up_memory_threshold to a fraction from 0 to 1."
  }
}

variable "max_nodes" {
  description = "The most nodes that the cluster may grow to."
  type        = number
  default     = null

  validation {
    condition     = var.max_nodes == null ? true : var.max_nodes >= 1 && var.max_nodes % 1 == 0
    error_message = "Set max_nodes to a whole number, 1 or more."
  }
}

variable "max_cores" {
  description = "The most CPU cores that the cluster may grow to."
  type        = number
  default     = null

  validation {
    condition     = var.max_cores == null ? true : var.max_cores >= 1 && var.max_cores % 1 == 0
    error_message = "Set max_cores to a whole number, 1 or more."
  }
}

variable "max_memory_gib" {
  description = "The most memory, in GiB, that the cluster may grow to."
  type        = number
  default     = null

  validation {
    condition     = var.max_memory_gib == null ? true : var.max_memory_gib >= 1 && var.max_memory_gib % 1 == 0
    error_message = "Set max_memory_gib to a whole number, 1 or more."
  }
}

variable "tolerations" {
  description = "Tolerations of the autoscaler's pods. They replace the template's."
  type = list(object({
    key                = optional(string)
    operator           = optional(string, "Equal")
    value              = optional(string)
    effect             = optional(string)
    toleration_seconds = optional(number)
  }))
  default = null

  validation {
    condition = alltrue([
      for t in coalesce(var.tolerations, []) : t.operator == "Exists" ? t.value == null : t.operator == "Equal" && t.key != null
    ])
    error_message = "Give each toleration the operator Equal and a key, or the operator Exists and no value."
  }
  validation {
    condition = alltrue([
      for t in coalesce(var.tolerations, []) : contains(["NoSchedule", "PreferNoSchedule", "NoExecute"], coalesce(t.effect, "NoSchedule"))
    ])
    error_message = "Set a toleration's effect to NoSchedule, PreferNoSchedule or NoExecute, or leave it out."
  }
  validation {
    condition     = alltrue([for t in coalesce(var.tolerations, []) : t.toleration_seconds == null || t.effect == "NoExecute"])
    error_message = "Use toleration_seconds only with the effect NoExecute."
  }
}

variable "settings" {
  description = "Any other keys of the template's parameters.custom, such as { logLevel = 2 }."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.settings))
    error_message = "Set settings to an object, such as { logLevel = 2 }."
  }
  validation {
    condition     = !can(var.settings.cluster_id) && !can(var.settings.tenant_id)
    error_message = "Leave cluster_id and tenant_id out of settings; use the variables cluster_id and project_id."
  }
}
