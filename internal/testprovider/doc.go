// Testprovider is the Terraform provider that this repository's tests run. Package testenv builds it
// and offers it as tfrunner.test/v6/fake (protocol 6) and tfrunner.test/v5/fake (protocol 5).
// The two are one program, which speaks protocol 5 if its file name ends in _x5.
//
// Its cloud is a directory, and each object is a JSON file in it, so objects outlive every process.
// All arguments are optional unless marked.
//
//	provider "fake" {
//	  dir    = "/tmp/cloud" # else FAKE_DIR; needed only to work on objects
//	  region = "east"       # else FAKE_REGION, else "nowhere"; validation rejects "invalid" and warns of "deprecated"
//	  token  = "..."        # sensitive and unused
//	}
//
//	resource "fake_object" "a" { # import by name; fake_item is the same, and `moved` crosses to it from fake_object
//	  name   = "a" # required; the file's name, which must be free; a change replaces the object
//	  value  = "x" # changes in place, like all that follow; refreshed from the file
//	  secret = "y" # sensitive
//	  tags   = { env = "ci" }
//	  rule { port = 443 } # any number of these
//
//	  create_delay = "2s"     # the file appears first; if cancelled, the create fails but returns the id
//	  delete_delay = "2s"     # the file goes last; if cancelled, it stays
//	  fail_creates = 2        # fail this many attempts and make nothing; -1 fails them all
//	  fail_deletes = -1       # likewise
//	  skip_destroy = true     # report a delete, and keep the file
//	  skip_unlink  = true     # the same, under a name that tfrunner does not know
//	  crash        = "create" # panic in "plan", "create", "read", "update" or "delete"
//	  warning      = "text"   # the summary of a warning from validation
//
//	  # computed: id (the name, unknown until created) and region (the provider's, known in the plan)
//	}
//
//	data "fake_lookup" "a" { # fails if the object is missing
//	  name = "a"  # required
//	  fail = true # fail anyway
//	  # computed: value, region (the object's)
//	}
//
//	data "fake_process" "a" { # what the provider's process sees
//	  path = "data/a.txt" # relative to its working directory
//	  env  = "NAME"
//	  # computed: content, env_value, region (the provider's)
//	}
//
//	ephemeral "fake_token" "a" {
//	  name = "a" # required
//	  # computed: value, "token-NAME-REGION"
//	}
//
//	provider::fake::upper("a") # "A"; fails on ""
//
// Files in the directory that start with a dot are not objects. While .fail-OP exists, that operation
// fails with "Injected failure", as it does for the arguments above. OP is create, read, update, delete
// or lookup. Each of those, and configure, open and close, appends "OP NAME PID" to .calls as it starts;
// for configure, NAME is the region. While .hold-NAME exists, the create of NAME makes its file and then waits;
// if it is cancelled there, it fails and tells no id. If .token exists, a process reads it once, and its operations fail
// with "401 Unauthorized" while the file says something else. While .upsert exists, a create overwrites an object of its name.
// While .fail-finish exists, a create makes its file, and then fails and tells no id.
package main
