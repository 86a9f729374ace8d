terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "name" {
  type = string
  validation {
    condition     = can(regex("^[a-z0-9-]+$", var.name))
    error_message = "Use lower-case letters, digits and hyphens."
  }
}

variable "versioned" {
  type    = bool
  default = true
}

variable "queues" {
  type    = set(string)
  default = []
}

resource "aws_s3_bucket" "this" {
  bucket = var.name
  tags   = { Name = var.name }
}

resource "aws_s3_bucket_versioning" "this" {
  bucket = aws_s3_bucket.this.id
  versioning_configuration {
    status = var.versioned ? "Enabled" : "Suspended"
  }
}

resource "aws_sqs_queue" "this" {
  for_each = var.queues
  name     = "${var.name}-${each.key}"
}
