variable "database_url" {
  type = string
}

resource "terraform_data" "server" {
  count = 2
  input = var.database_url
}

output "addresses" {
  value = terraform_data.server[*].id
}
