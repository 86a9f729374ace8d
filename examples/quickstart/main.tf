# terraform_data stands in for a cloud's resources, so this needs no provider and no account.

variable "env" {
  type = string
}

locals {
  network = terraform_data.network.output
}

resource "terraform_data" "network" {
  input = "net-${var.env}"
}

resource "terraform_data" "server" {
  input = "web.${local.network}"
}

output "host" {
  value = terraform_data.server.output
}
