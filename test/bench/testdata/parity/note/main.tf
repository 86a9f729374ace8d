variable "text" {
  type = string
}

resource "terraform_data" "this" {
  input = "${path.module}: ${var.text}"
}

output "text" {
  value = terraform_data.this.output
}
