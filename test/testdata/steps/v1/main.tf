terraform {
  required_providers {
    fake = { source = "tfrunner.test/v6/fake" }
  }
}

variable "name" {
  default = "server"
}

variable "size" {
  default = "small"
}

resource "fake_object" "server" {
  name  = var.name
  value = var.size
}

output "id" {
  value = fake_object.server.id
}
