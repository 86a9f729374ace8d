run "from_files" {
  command = plan
  variables {
    name = "${var.from_root_file}-${var.from_tests_file}"
  }
  assert {
    condition     = fake_object.front.name == "root-tests" && fake_object.front.rule[0].port == 80
    error_message = "Wrong variables."
  }
}

run "missing" {
  command = plan
}
