variable "name" {
  type = string
}

resource "random_pet" "this" {
  prefix = var.name
}

resource "tls_private_key" "this" {
  algorithm = "ED25519"
}

resource "local_file" "this" {
  filename = "${path.module}/${random_pet.this.id}.pub"
  content  = tls_private_key.this.public_key_openssh
}

output "name" {
  value = random_pet.this.prefix
}
