package source

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/testcache"
)

// Limits on one file. The parser recurses once for each level of nesting,
// and takes time quadratic in the lines of a heredoc.
const (
	MaxFileSize     = 32 << 20
	MaxNesting      = 1000
	MaxHeredocLines = 20_000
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
// It accepts what Terraform accepts, within the limits above.
func Parse(name string, data []byte) (*hcl.File, hcl.Diagnostics) {
	top := hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos}
	if diags := checkLimits(top, data); diags != nil {
		return nil, diags
	}

	var file *hcl.File
	var diags hcl.Diagnostics
	if isJSON(name) {
		file, diags = json.Parse(data, name)
	} else {
		file, diags = hclsyntax.ParseConfig(data, name, hcl.InitialPos)
	}
	if !diags.HasErrors() {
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

func checkLimits(top hcl.Range, data []byte) hcl.Diagnostics {
	if len(data) > MaxFileSize {
		return problem(top, "File too large", "The limit is %d MiB.", MaxFileSize>>20)
	}
	if tooDeep(data) {
		return problem(top, "Nesting too deep", "The limit is %d levels.", MaxNesting)
	}
	if line := longHeredoc(data); line > 0 {
		top.Start.Line = line
		return problem(top, "Heredoc too long", "The limit is %d lines. Put the text in a file of its own, or in JSON.", MaxHeredocLines)
	}
	return nil
}

var heredocStart = regexp.MustCompile(`<<-?([\pL_][\pL\d_-]*)\r?\n$`)

// longHeredoc returns the line on which the first heredoc over the limit starts, or 0.
func longHeredoc(data []byte) int {
	var marker []byte
	number, start := 0, 0
	for line := range bytes.Lines(data) {
		switch number++; {
		case marker == nil:
			if at := bytes.LastIndex(line, []byte("<<")); at >= 0 && !isComment(line) {
				if match := heredocStart.FindSubmatch(line[at:]); match != nil {
					marker, start = match[1], number
				}
			}
		case !bytes.Equal(bytes.TrimSpace(line), marker):
		case number-start-1 > MaxHeredocLines:
			return start
		default:
			marker = nil
		}
	}
	return 0
}

func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("//"))
}

func isJSON(name string) bool { return strings.HasSuffix(name, ".json") }

// wrongEncoding names the encoding of a file that failed to parse, if that is the cause.
func wrongEncoding(name string, data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")),
		bytes.IndexByte(data[:min(len(data), 2)], 0) >= 0:
		return "UTF-16"
	case isJSON(name) && bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return "UTF-8 with a byte order mark (BOM)"
	case !utf8.Valid(data):
		return "not UTF-8 (perhaps Windows-1252, GBK or Shift JIS)"
	}
	return ""
}

// tooDeep counts brackets byte by byte, and pays for the lexer only when that count,
// which includes those in strings and comments, is over the limit.
func tooDeep(data []byte) bool {
	if depth(data) <= MaxNesting {
		return false
	}
	// Brackets are lexed alike in HCL and JSON. This much text holds any honest excess.
	tokens, _ := hclsyntax.LexConfig(data[:min(len(data), 4<<20)], "", hcl.InitialPos)
	var brackets []byte
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenComment:
		default:
			brackets = append(brackets, token.Bytes...)
		}
	}
	return depth(brackets) > MaxNesting || depth(data) > 100*MaxNesting
}

func depth(data []byte) (deepest int) {
	level := 0
	for _, c := range data {
		switch c {
		case '(', '[', '{':
			level++
			deepest = max(deepest, level)
		case ')', ']', '}':
			level = max(level-1, 0)
		}
	}
	return deepest
}

func problem(at hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at}}
}
