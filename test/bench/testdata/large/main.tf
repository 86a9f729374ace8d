variable "name" {
  type = string
}

resource "terraform_data" "this" {
  count = 1000
  input = var.name
}

output "name" {
  value = terraform_data.this[0].output
}
