# Only this helper uses the provider.
terraform {
  required_providers {
    old = { source = "tfrunner.test/v5/fake" }
  }
}

resource "fake_object" "old" {
  provider = old
  name     = "old"
}
