package test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// planChild is a module in which one resource takes the id of another.
const planChild = `
variable "name" {}
resource "terraform_data" "pool" { triggers_replace = var.name }
resource "terraform_data" "alarm" { triggers_replace = terraform_data.pool.id }`

// TestSuggestedMovesWork makes each refactoring, adds the blocks that its plan
// suggests, and lets Terraform say what is then left to do.
func TestSuggestedMovesWork(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		before, after string
		mended        string // if the advice is to change the configuration too
		blocks        int    // how many moved blocks it takes
		want          tfplan.Summary
	}{
		"rename": {
			before: `resource "terraform_data" "a" { input = "x" }
				resource "terraform_data" "many" {
					count = 3
					input = count.index + 1
				}`,
			after: `resource "terraform_data" "b" { input = "x" }
				resource "terraform_data" "more" {
					count = 4
					input = count.index + 1
				}`,
			blocks: 2,
			want:   tfplan.Summary{Move: 4, Add: 1},
		},
		"to for_each with odd keys": {
			before: `resource "terraform_data" "a" {
					count = 2
					input = ["$${日本}", "a\"b"][count.index]
				}
				resource "terraform_data" "one" { input = "only" }`,
			after: `resource "terraform_data" "a" {
					for_each = toset(["$${日本}", "a\"b"])
					input    = each.key
				}
				resource "terraform_data" "one" {
					for_each = toset(["only"])
					input    = each.key
				}`,
			blocks: 3,
			want:   tfplan.Summary{Move: 3},
		},
		"into a module": {
			before: `resource "terraform_data" "pool" { triggers_replace = "red" }
				resource "terraform_data" "alarm" { triggers_replace = terraform_data.pool.id }`,
			after: `module "red" {
					source = "./child"
					name   = "red"
				}`,
			blocks: 2,
			want:   tfplan.Summary{Move: 2},
		},
		"a module from count to for_each": {
			before: planCounted(`["red", "blue"]`),
			after:  planKeyed(`["red", "blue"]`),
			blocks: 2,
			want:   tfplan.Summary{Move: 4},
		},
		"a module renamed": {
			before: planKeyed(`["red"]`),
			after:  strings.Replace(planKeyed(`["red"]`), `"m"`, `"n"`, 1),
			blocks: 1,
			want:   tfplan.Summary{Move: 2},
		},
		"modules shift": {
			before: planCounted(`["red", "green", "blue"]`),
			after:  planCounted(`["red", "blue"]`),
			mended: planKeyed(`["red", "blue"]`),
			blocks: 3,
			want:   tfplan.Summary{Move: 6, Destroy: 2},
		},
		"an insertion shifts updates": {
			before: `resource "terraform_data" "a" {
					count = 2
					input = ["green", "blue"][count.index]
				}`,
			after: `resource "terraform_data" "a" {
					count = 3
					input = ["red", "green", "blue"][count.index]
				}`,
			mended: `resource "terraform_data" "a" {
					for_each = toset(["red", "green", "blue"])
					input    = each.key
				}`,
			blocks: 2,
			want:   tfplan.Summary{Move: 2, Add: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "a module from count to for_each" {
				testenv.Long(t)
			}
			t.Parallel()
			module := func(main string) string {
				return testenv.Files(t, map[string]string{"main.tf": main, "child/main.tf": planChild})
			}
			tf := tftest.New(t, tfrunner.Config{Dir: module(tc.before)})
			tf.Apply()

			tf.SetModule(tfrunner.Module{Dir: module(tc.after)})
			suggestions := tf.Plan().SuggestMoves()
			require.NotEmpty(t, suggestions)
			mended := cmp.Or(tc.mended, tc.after)
			for _, s := range suggestions {
				mended += "\n" + s.HCL()
			}

			assert.Equal(t, tc.blocks, strings.Count(mended, "moved {"), mended)

			tf.SetModule(tfrunner.Module{Dir: module(mended)})
			assert.Equal(t, tc.want, tf.Plan(expect.NoMissingMoves()).Summary(), mended)
		})
	}
}

func planCounted(names string) string {
	return `module "m" {
		source = "./child"
		count  = length(` + names + `)
		name   = ` + names + `[count.index]
	}`
}

func planKeyed(names string) string {
	return `module "m" {
		source   = "./child"
		for_each = toset(` + names + `)
		name     = each.key
	}`
}
