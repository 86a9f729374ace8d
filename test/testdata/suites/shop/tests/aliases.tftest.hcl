provider "fake" {
  alias  = "north"
  region = "north"
}

mock_provider "fake" {
  alias = "pretend"
  mock_resource "fake_object" {
    defaults = { region = "pretend" }
  }
}

run "one_real_and_one_mocked" {
  providers = {
    fake      = fake.north
    fake.east = fake.pretend
  }
  variables {
    name = "aliases"
  }
  assert {
    condition     = fake_object.front.region == "north" && fake_object.branch.region == "pretend"
    error_message = "Wrong regions."
  }
}
