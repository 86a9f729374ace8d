variables {
  name = "failures"
}

run "false_assertion" {
  assert {
    condition     = fake_object.front.name == "another"
    error_message = "Wrong name."
  }
}

run "goes_on" {
  command = plan
}

run "missing_object" {
  variables {
    stock = "nowhere"
  }
}

run "never_starts" {}
