variable "release" {
  type = number
}

variable "password" {
  type      = string
  sensitive = true
}

locals {
  next     = var.release > 1
  endpoint = "db.${terraform_data.database.id}"
}

module "network" {
  source = "./network"
  zones  = local.next ? 3 : 2
}

module "app" {
  source   = "./app"
  image    = "shop:1.${var.release}"
  subnets  = module.network.subnets
  endpoint = local.endpoint
}

resource "terraform_data" "database" {
  input            = { password = var.password, network = module.network.id }
  triggers_replace = local.next ? "postgres-17" : "postgres-16"
}

resource "terraform_data" "legacy" {
  count = local.next ? 0 : 1
  input = "queue"
}

resource "terraform_data" "odd" {
  for_each = toset(local.next ? ["</script>\"|", "<img src=x onerror=alert(1)>", "a\n```\n@all \u001b[2J"] : [])
  input    = { (each.key) = each.key }
}

check "capacity" {
  assert {
    condition     = !local.next
    error_message = "Three zones need a <b>larger</b> quota."
  }
}

output "release" {
  value = var.release
}

output "password" {
  value     = var.password
  sensitive = true
}
