package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/bigplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// BenchmarkReports times each format from the plan's bytes to the last byte written, through Go and
// through the command line. Every resource is a block of its own, which is the worst case for a graph.
func BenchmarkReports(b *testing.B) {
	for _, size := range []int{50, 5_000, 50_000} {
		data := bigplan.Shape{Modules: size / 25, Blocks: 25, Instances: 1}.JSON()
		path := filepath.Join(b.TempDir(), "plan.json")
		require.NoError(b, os.WriteFile(path, data, 0o600))

		for _, job := range []string{
			"inspect-text", "inspect-markdown", "inspect-json", "inspect-junit", "inspect-html",
			"graph-text", "graph-json", "graph-mermaid", "graph-dot", "graph-svg",
		} {
			command, format, _ := strings.Cut(job, "-")
			write := (*report.Report).Write
			if command == "graph" {
				write = (*report.Report).WriteGraph
			}
			b.Run(fmt.Sprintf("%s/%d/go", job, size), func(b *testing.B) {
				for b.Loop() {
					plan, err := tfplan.Parse(data)
					require.NoError(b, err)
					require.NoError(b, write(&report.Report{Plan: plan}, io.Discard, report.Format(format)))
				}
			})
			b.Run(fmt.Sprintf("%s/%d/cli", job, size), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, exec.Command("tfrunner", command, path, "-format", format).Run())
				}
			})
		}
	}
}
