variable "logging" {
  type    = bool
  default = false
}

variable "name" {
  type    = string
  default = "www"

  validation {
    condition     = length(var.name) > 2
    error_message = "The name is too short."
  }
}

resource "terraform_data" "site" {
  input = var.name
}

module "logs" {
  source = "./bucket"
  count  = var.logging ? 1 : 0
}
