package source

import (
	"bytes"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Limits on one file. The parser recurses once for each level of nesting and each operator
// in a chain, and takes time quadratic in the lines of a heredoc.
const (
	MaxFileSize     = 32 << 20
	MaxNesting      = 1000
	MaxOperators    = 10_000
	MaxHeredocLines = 20_000
)

func checkLimits(top hcl.Range, data []byte) hcl.Diagnostics {
	if len(data) > MaxFileSize {
		return problem(top, "File too large", "The limit is %d MiB.", MaxFileSize>>20)
	}
	if tooDeep(data) {
		return problem(top, "Nesting too deep", "The limit is %d levels.", MaxNesting)
	}
	if line := longChain(data); line > 0 {
		top.Start.Line = line
		return problem(top, "Expression too long", "The limit is %d operators in one expression.", MaxOperators)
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

// tooDeep counts brackets byte by byte, and pays for the lexer only when that count,
// which includes those in strings and comments, is over the limit.
func tooDeep(data []byte) bool {
	if depth(data) <= MaxNesting {
		return false
	}
	var brackets []byte
	for _, token := range lex(data) {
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

// lex reads the start of a file, which holds any honest excess. Brackets and templates are lexed alike in HCL and JSON.
func lex(data []byte) hclsyntax.Tokens {
	tokens, _ := hclsyntax.LexConfig(data[:min(len(data), 4<<20)], "", hcl.InitialPos)
	return tokens
}

const operators = "!-+*/%?<>&|]"

// longChain returns the line on which an expression has more operators than the limit, or 0. It pays
// for the lexer only if a line has that many, or the whole file enough to overflow the stack.
func longChain(data []byte) int {
	longest, total := 0, 0
	for line := range bytes.Lines(data) {
		count := bytes.Count(line, []byte("=="))
		for _, c := range []byte(operators) {
			count += bytes.Count(line, []byte{c})
		}
		longest, total = max(longest, count), total+count
	}
	if longest <= MaxOperators && total <= 10*MaxOperators {
		return 0
	}

	type level struct {
		before int  // the operators of the levels around it
		lines  bool // a line break ends an expression
	}
	levels, count := []level{{lines: true}}, 0
	for _, token := range lex(data) {
		here := levels[len(levels)-1]
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			levels = append(levels, level{count, token.Type == hclsyntax.TokenOBrace})
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			if levels, count = levels[:max(len(levels)-1, 1)], here.before; token.Type == hclsyntax.TokenCBrack {
				count++ // an index
			}
		case hclsyntax.TokenComma:
			count = here.before
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if here.lines && bytes.HasSuffix(token.Bytes, []byte("\n")) {
				count = here.before
			}
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
		default:
			if bytes.ContainsAny(token.Bytes, operators) || token.Type == hclsyntax.TokenEqualOp {
				count++
			}
		}
		if count > MaxOperators {
			return token.Range.Start.Line
		}
	}
	return 0
}
