terraform {
  required_providers {
    fake = { source = "tfrunner.test/v6/fake" }
  }
}

variable "ports" {
  type = map(number)
}

resource "fake_object" "service" {
  for_each = var.ports
  name     = each.key
  secret   = "key for ${each.key}"

  rule {
    port = each.value
  }
}

module "note" {
  source = "./note"
  text   = fake_object.service["web"].id
}

output "ports" {
  value = { for service in fake_object.service : service.id => service.rule[0].port }
}

output "note" {
  value = module.note.text
}

output "secret" {
  value     = fake_object.service["ssh"].secret
  sensitive = true
}
