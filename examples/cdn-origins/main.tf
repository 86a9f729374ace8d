terraform {
  required_version = ">= 1.5"
}

# This stands in for a provider's CDN resource. The tests of the variables would run the same with a real one.
resource "terraform_data" "cdn" {
  input = {
    domain  = var.domain
    origins = var.origins
  }
}

output "primary_origins" {
  description = "The host and port of each origin with priority 20."
  value       = [for o in var.origins : "${o.content}:${o.port}" if o.priority == 20]
}
