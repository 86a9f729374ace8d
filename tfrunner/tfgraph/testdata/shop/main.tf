resource "terraform_data" "network" {}

resource "terraform_data" "database" {
  input = terraform_data.network.id

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [input]
  }
}

locals {
  database_url = "postgres://${terraform_data.database.id}"
}

module "app" {
  source       = "./app"
  database_url = local.database_url
}

resource "terraform_data" "dns" {
  input = module.app.addresses
}
