mock_provider "fake" {
  mock_resource "fake_object" {
    defaults = { id = "mocked" }
  }
  mock_data "fake_process" { # which no module uses
    defaults = { content = "unused" }
  }
}

mock_provider "fake" {
  alias = "east"
}

variables {
  name  = "mocks"
  ports = [443]
}

run "plans" {
  command = plan
  assert {
    condition     = fake_object.front.rule[0].port == 443
    error_message = "Wrong port."
  }
}

run "applies" {
  assert {
    condition     = output.shelf == "mocked"
    error_message = "The default was not used."
  }
}
