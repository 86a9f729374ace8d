mock_provider "fake" {}

mock_provider "fake" {
  alias = "east"
}

variables {
  name  = "overrides"
  stock = "nowhere"
}

override_data {
  target = data.fake_lookup.stock
  values = { value = "pears" }
}

run "overridden" {
  override_resource {
    target = fake_object.front
    values = { id = "front" }
  }
  override_module {
    target  = module.shelf
    outputs = { id = "shelf" }
  }
  assert {
    condition     = [fake_object.front.id, output.shelf, output.stock] == ["front", "shelf", "pears"]
    error_message = "An override was not used."
  }
}
