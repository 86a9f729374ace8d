# The same pools made with for_each. Each is known by its name.

variable "pools" {
  type    = list(string)
  default = ["red", "green", "blue"]
}

resource "terraform_data" "pool" {
  for_each = toset(var.pools)

  triggers_replace = { name = each.key }
}

output "ids" {
  value = { for name, pool in terraform_data.pool : name => pool.id }
}
