// Package rules reads rule files: policies for plans, written in HCL.
//
//	rule "data survives" {
//	  resources = ["aws_db_instance.*", "aws_s3_bucket.*"]
//	  except    = ["module.preview"]
//	  deny      = ["delete", "replace"]
//	}
//
//	rule "volumes are encrypted" {
//	  resources     = ["aws_ebs_volume.*"]
//	  optional      = true
//	  condition     = self.encrypted
//	  error_message = "Encrypt it."
//	}
//
//	rule "buckets are versioned" {
//	  resources = ["aws_s3_bucket.*"]
//	  needed_by = "aws_s3_bucket_versioning.*"
//	}
//
// Each rule becomes checks of an [expect.Selection]. [Set.Check] runs them on one plan, and a [Gate] on many.
package rules
