# A stand-in for real infrastructure. Its state is a local file; across CI jobs it needs a backend.

variable "image" {
  type    = string
  default = "shop:1.0"
}

variable "database_engine" {
  type    = string
  default = "postgres-16"
}

resource "terraform_data" "database" {
  triggers_replace = var.database_engine
}

resource "terraform_data" "service" {
  input = { image = var.image, database = terraform_data.database.id }
}

output "image" {
  value = terraform_data.service.output.image
}
