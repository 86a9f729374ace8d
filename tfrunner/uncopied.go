package tfrunner

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

var notCopied = " exists, but is not in the sandbox's copy, because its path is known only at run time. Name it with " + setting.Include + "."

var mentionedPath = regexp.MustCompile(`"([^"]*\.\.[^"]*)"|([^\s"':]*\.\./[^\s"':;]+)`)

// uncopied returns a path that text mentions, and that exists beside the caller's module but not beside the copy.
func (s *sandboxed) uncopied(in *inputs, text string) string {
	if in == nil {
		return ""
	}
	for _, match := range mentionedPath.FindAllStringSubmatch(text, -1) {
		relative := filepath.Clean(strings.TrimPrefix(cmp.Or(match[1], match[2]), s.dir()+"/"))
		_, here := os.Stat(filepath.Join(s.dir(), relative))
		if _, there := os.Stat(filepath.Join(in.tree.Dir, relative)); there == nil && here != nil {
			return relative
		}
	}
	return ""
}
