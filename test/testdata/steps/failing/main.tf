variable "port" {
  type    = number
  default = 443

  validation {
    condition     = var.port > 0
    error_message = "The port must be positive."
  }
}

module "server" {
  source = "./server"
  listen = var.port
}
