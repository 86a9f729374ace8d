terraform {
  required_providers {
    fake = { source = "tfrunner.test/v6/fake" }
  }
}

# Only this helper declares the variable, and uses the type.
variable "goods" {
  type = list(string)
}

resource "fake_item" "stock" {
  name  = "stock"
  value = join(",", var.goods)
}

output "name" { value = fake_item.stock.id }
