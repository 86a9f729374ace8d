variable "logging" { default = true }
variable "alarm" { default = false }
variable "name" { default = "orders" }

resource "terraform_data" "log" {
  count = var.logging ? 1 : 0
  input = var.name
}

resource "terraform_data" "alarm" {
  count = var.alarm ? 1 : 0
  input = terraform_data.log[0].id
}
