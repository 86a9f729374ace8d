variable "env" {
  type = string
  validation {
    condition     = contains(["ci", "prod"], var.env)
    error_message = "The environment is ci or prod."
  }
}

resource "terraform_data" "network" {
  input = "net-${var.env}"
}
