run "named" {
  command = plan
  variables {
    name  = "orders"
    alarm = false
  }
  assert {
    condition     = terraform_data.queue.input.name == "orders-queue"
    error_message = "Wrong name."
  }
}
