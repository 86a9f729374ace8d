# Node pools made with count. Each is known by its place in the list, so taking
# one out of the middle rebuilds all that follow it.

variable "pools" {
  type    = list(string)
  default = ["red", "green", "blue"]
}

# A stand-in for a real node pool, which cannot be renamed either.
resource "terraform_data" "pool" {
  count = length(var.pools)

  triggers_replace = { name = var.pools[count.index] }
}

output "ids" {
  value = { for pool in terraform_data.pool : pool.triggers_replace.name => pool.id }
}
