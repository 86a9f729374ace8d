package suite_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/suite"
)

func TestEffects(t *testing.T) {
	t.Parallel()
	const (
		bucket  = `resource "aws_s3_bucket" "a" {}` + "\n"
		aliased = `resource "aws_s3_bucket" "b" { provider = aws.east }` + "\n"
		child   = `module "child" { source = "./child" }` + "\n"
		mock    = `mock_provider "aws" {}` + "\n"
		east    = `mock_provider "aws" { alias = "east" }` + "\n"
		apply   = `run "a" {}`
		helper  = "run \"a\" {\nmodule { source = \"./child\" }\n}"
	)
	none, writes := suite.Effects{}, suite.Effects{Reads: true, Writes: true, WritesRoot: true}
	for name, c := range map[string]struct {
		root, child, test string
		want              suite.Effects
	}{
		"mocked":                {root: bucket, test: mock + apply, want: none},
		"real":                  {root: bucket, test: apply, want: writes},
		"only planned":          {root: bucket, test: `run "a" { command = plan }`, want: suite.Effects{Reads: true}},
		"built in":              {root: `resource "terraform_data" "a" {}`, test: apply, want: none},
		"random beside a mock":  {root: bucket + `resource "random_id" "a" {}`, test: mock + apply, want: none},
		"another real provider": {root: bucket + `resource "local_file" "a" {}`, test: mock + apply, want: writes},
		"alias left real":       {root: bucket + aliased, test: mock + apply, want: writes},
		"alias mocked":          {root: bucket + aliased, test: mock + east + apply, want: none},
		"run passes a mock":     {root: bucket, test: east + `run "a" { providers = { aws = aws.east } }`, want: none},
		"run passes a real one": {root: bucket, test: mock + `run "a" { providers = { aws = aws.west } }`, want: writes},
		"inherited":             {root: child, child: bucket, test: mock + apply, want: none},
		"child's own provider":  {root: child, child: bucket + `provider "aws" { region = "a" }`, test: mock + apply, want: writes},
		"call passes a real one": {
			root: "module \"child\" {\nsource = \"./child\"\nproviders = { aws = aws.east }\n}", child: bucket, test: mock + apply, want: writes,
		},
		"same name, another provider": {
			root: bucket + child, child: bucket + "terraform {\nrequired_providers {\naws = { source = \"acme/aws\" }\n}\n}", test: mock + apply, want: writes,
		},
		"helper alone":          {root: bucket, child: bucket, test: helper, want: suite.Effects{Reads: true, Writes: true}},
		"helper calls the root": {root: bucket, child: `module "root" { source = "../" }`, test: helper, want: writes},
		"provisioner": {
			root: "resource \"aws_instance\" \"a\" {\nprovisioner \"local-exec\" {}\n}", test: mock + apply, want: suite.Effects{Writes: true, WritesRoot: true},
		},
		"import": {root: bucket + "import {}", test: apply, want: suite.Effects{Reads: true, Writes: true, WritesRoot: true, Imports: true}},
	} {
		dir := testenv.Files(t, map[string]string{"main.tf": c.root, "child/main.tf": c.child, "a.tftest.hcl": c.test})
		tree, err := source.LoadTree(dir, source.Options{TestDir: "tests"})
		require.NoError(t, err, name)
		assert.Equal(t, c.want, suite.EffectsOf(tree, tree.Suite.Files[0], false, nil), name)
	}
}

func TestSchedule(t *testing.T) {
	t.Parallel()
	var files []*source.TestFile
	for i, runs := range []int{1, 9, 3, 4, 2} {
		files = append(files, &source.TestFile{Name: string(rune('a' + i)), Runs: make([]source.Run, runs)})
	}
	schedule := func(limit int, inTurn func(*source.TestFile) bool) string {
		var names []string
		for _, command := range suite.Schedule(files, limit, inTurn) {
			names = append(names, "")
			for _, f := range command {
				names[len(names)-1] += f.Name
			}
		}
		return fmt.Sprint(names)
	}
	never := func(*source.TestFile) bool { return false }
	assert.Equal(t, "[abcde]", schedule(1, never))
	assert.Equal(t, "[ab cde]", schedule(2, never))
	assert.Equal(t, "[b d c e a]", schedule(9, never))
	assert.Equal(t, "[ace b d]", schedule(9, func(f *source.TestFile) bool { return len(f.Runs) < 4 }))
}
