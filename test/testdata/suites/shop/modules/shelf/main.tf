terraform {
  required_providers {
    fake = { source = "tfrunner.test/v6/fake" }
  }
}

variable "name" {}

resource "fake_object" "this" {
  name = var.name
}

output "id" { value = fake_object.this.id }
