package source

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// ReadFile reads a file, but no more of it than [Parse] needs in order to refuse it as too large.
func ReadFile(path string) ([]byte, error) {
	testcache.DependOn(path)
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxFileSize+1))
}

// Parse parses data as JSON if name ends in ".json", and as HCL otherwise.
// It accepts what Terraform accepts, within the limits of this package.
func Parse(name string, data []byte) (*hcl.File, hcl.Diagnostics) {
	top := hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos}
	if diags := checkLimits(top, data); diags != nil {
		return nil, diags
	}

	var file *hcl.File
	var diags hcl.Diagnostics
	if IsJSON(name) {
		file, diags = json.Parse(data, name)
	} else {
		file, diags = hclsyntax.ParseConfig(data, name, hcl.InitialPos)
	}
	if !diags.HasErrors() {
		if body, native := file.Body.(*hclsyntax.Body); native && bytes.Contains(data, []byte("core")) {
			dropCore(body)
		}
		return file, nil
	}
	if encoding := wrongEncoding(name, data); encoding != "" {
		return nil, problem(top, "Invalid character encoding",
			"The file is %s, which Terraform rejects. Save it as UTF-8 without a byte order mark.", encoding)
	}
	return nil, diags
}

// ParseExpression parses text as one expression, within the same limits.
func ParseExpression(text []byte) (hcl.Expression, hcl.Diagnostics) {
	if diags := checkLimits(hcl.Range{Start: hcl.InitialPos, End: hcl.InitialPos}, text); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseExpression(text, "", hcl.InitialPos)
}

// IsJSON reports whether Terraform reads a file of this name as JSON.
func IsJSON(name string) bool { return strings.HasSuffix(name, ".json") }

// wrongEncoding names the encoding of a file that failed to parse, if that is the cause.
func wrongEncoding(name string, data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")),
		bytes.IndexByte(data[:min(len(data), 2)], 0) >= 0:
		return "UTF-16"
	case IsJSON(name) && bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return "UTF-8 with a byte order mark (BOM)"
	case !utf8.Valid(data):
		return "not UTF-8 (perhaps Windows-1252, GBK or Shift JIS)"
	}
	return ""
}

func problem(at hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at}}
}
