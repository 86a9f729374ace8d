run "for_opentofu" {
  command = plan
  variables {
    name = "tofu"
  }
}
