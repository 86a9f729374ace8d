terraform {
  required_providers {
    fake = { source = "tfrunner.test/v6/fake" }
  }
}

variable "name" {
  type = string
  validation {
    condition     = length(var.name) > 2
    error_message = "The name is too short."
  }
}

variable "ports" {
  type    = list(number)
  default = []
}

variable "stock" {
  description = "An object that must exist already."
  type        = string
  default     = null
}

provider "fake" {
  alias  = "east"
  region = "east"
}

resource "fake_object" "front" {
  name = var.name
  dynamic "rule" {
    for_each = var.ports
    content {
      port = rule.value
    }
  }
}

resource "fake_object" "branch" {
  provider = fake.east
  name     = "${var.name}-east"
}

data "fake_lookup" "stock" {
  count = var.stock == null ? 0 : 1
  name  = var.stock
}

module "shelf" {
  source = "./modules/shelf"
  name   = "${var.name}-shelf"
}

check "closed" {
  assert {
    condition     = !contains(var.ports, 22)
    error_message = "Port 22 is open."
  }
}

output "shelf" { value = module.shelf.id }
output "stock" { value = one(data.fake_lookup.stock[*].value) }
