variable "replicas" {
  type    = number
  default = 1
}

variable "database" {
  type    = object({ tier = optional(string, "small") })
  default = {}
}

variable "password" {
  type      = string
  sensitive = true
}
