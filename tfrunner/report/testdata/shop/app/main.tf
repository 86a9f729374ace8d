variable "image" {}
variable "subnets" {}
variable "endpoint" {}

module "cache" {
  source = "./cache"
  subnet = var.subnets[0]
}

resource "terraform_data" "service" {
  input = {
    image    = var.image
    subnets  = var.subnets
    database = var.endpoint
    cache    = module.cache.id
    script   = "#!/bin/sh\nset -eu\nmount /data\ndocker run ${var.image}\necho started\n"
  }
}
