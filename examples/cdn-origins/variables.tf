variable "domain" {
  description = "The name that the CDN serves."
  type        = string
}

variable "origins" {
  description = "Where the CDN fetches from. Priority 20 is primary and 30 is standby; weight shares the load within a priority."
  nullable    = false
  type = list(object({
    type     = string
    content  = string
    port     = optional(number, 443)
    priority = optional(number, 20)
    weight   = optional(number, 10)
  }))

  validation {
    condition     = length(var.origins) > 0
    error_message = "Give at least one origin."
  }

  validation {
    condition     = alltrue([for o in var.origins : try(contains(["ipaddr", "domain"], o.type), false)])
    error_message = "An origin's type must be ipaddr or domain."
  }

  validation {
    condition = alltrue([
      for o in var.origins : can(regex("^((25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)\\.){3}(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)$", o.content))
      if try(o.type == "ipaddr", false)
    ])
    error_message = "The content of an ipaddr origin must be an IPv4 address."
  }

  validation {
    condition = alltrue([
      for o in var.origins : can(regex("^(?i)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\\.)+[a-z][a-z0-9-]{0,61}[a-z0-9]$", o.content))
      if try(o.type == "domain", false)
    ])
    error_message = "The content of a domain origin must be a domain name."
  }

  validation {
    condition     = alltrue([for o in var.origins : try(o.port >= 1 && o.port <= 65535 && floor(o.port) == o.port, false)])
    error_message = "An origin's port must be a whole number from 1 to 65535."
  }

  validation {
    condition     = alltrue([for o in var.origins : try(contains([20, 30], o.priority), false)])
    error_message = "An origin's priority must be 20 or 30."
  }

  validation {
    condition     = alltrue([for o in var.origins : try(o.weight >= 0 && o.weight <= 100, false)])
    error_message = "An origin's weight must be from 0 to 100."
  }
}
