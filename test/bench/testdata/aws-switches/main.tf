terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "versioning" { default = true }
variable "public" { default = false }
variable "queue" { default = false }
variable "fifo" { default = false }
variable "dead_letters" { default = false }
variable "logs" { default = false }

variable "encryption" {
  default = "AES256"

  validation {
    condition     = contains(["AES256", "aws:kms"], var.encryption)
    error_message = "Set encryption to AES256 or aws:kms."
  }
}

variable "topics" {
  type    = map(object({ display_name = optional(string) }))
  default = {}
}

variable "tags" {
  type    = map(string)
  default = {}
}

resource "aws_s3_bucket" "this" {
  bucket = "benchmark"
  tags   = var.tags
}

resource "aws_s3_bucket_versioning" "this" {
  count  = var.versioning ? 1 : 0
  bucket = aws_s3_bucket.this.id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_public_access_block" "this" {
  count               = var.public ? 0 : 1
  bucket              = aws_s3_bucket.this.id
  block_public_policy = true
}

resource "aws_s3_bucket_server_side_encryption_configuration" "this" {
  bucket = aws_s3_bucket.this.id

  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = var.encryption
    }
  }
}

resource "aws_sqs_queue" "this" {
  count      = var.queue ? (var.dead_letters ? 2 : 1) : 0
  name       = "benchmark-${count.index}${var.fifo ? ".fifo" : ""}"
  fifo_queue = var.fifo
  tags       = var.tags
}

resource "aws_sns_topic" "this" {
  for_each     = var.topics
  name         = each.key
  display_name = each.value.display_name
}

resource "aws_cloudwatch_log_group" "this" {
  count = var.logs ? 1 : 0
  name  = "benchmark"
}
