terraform {
  required_providers {
    fake = { source = "tfrunner.test/v6/fake" }
  }
}

variable "listen" {
  type = number

  validation {
    condition     = var.listen < 65536
    error_message = "The port is too high."
  }
}

resource "fake_object" "this" {
  name         = "server"
  fail_creates = var.listen == 666 ? -1 : 0

  lifecycle {
    precondition {
      condition     = var.listen != 22
      error_message = "Port 22 is for SSH."
    }
  }
}
