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

resource "fake_object" "this" {
  name  = var.name
  value = var.size
}

output "id" {
  value = fake_object.this.id
}

moved {
  from = fake_object.server
  to   = fake_object.this
}
