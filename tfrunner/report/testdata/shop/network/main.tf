variable "zones" {
  type = number
}

resource "terraform_data" "vpc" {
  input = "10.0.0.0/16"
}

resource "terraform_data" "subnet" {
  count = var.zones
  input = cidrsubnet(terraform_data.vpc.input, 8, count.index)
}

output "id" {
  value = terraform_data.vpc.id
}

output "subnets" {
  value = terraform_data.subnet[*].input
}
