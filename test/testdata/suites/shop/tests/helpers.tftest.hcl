run "setup" {
  module {
    source = "./tests/setup"
  }
}

run "uses_the_stock" {
  variables {
    name  = "helpers"
    stock = run.setup.name
  }
  assert {
    condition     = output.stock == "apples,pears"
    error_message = "Wrong stock."
  }
}

run "another_provider" {
  module {
    source = "./tests/old_protocol"
  }
}

run "outside_the_module" {
  module {
    source = "../shared"
  }
  assert {
    condition     = output.motto == "Open all hours"
    error_message = "Wrong motto."
  }
}

run "calls_the_root" {
  command = plan
  module {
    source = "./examples/full"
  }
}
