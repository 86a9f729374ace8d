rule "data survives" {
  resources = ["terraform_data.database"]
  deny      = ["delete", "replace"]
}

rule "images are pinned" {
  resources     = ["terraform_data.service"]
  condition     = !endswith(self.input.image, ":latest")
  error_message = "Deploy a version, not ${self.input.image}."
}
