variable "subnet" {}

resource "terraform_data" "node" {
  input = var.subnet
}

output "id" {
  value = terraform_data.node.id
}
