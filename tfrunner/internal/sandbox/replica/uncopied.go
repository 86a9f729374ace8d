package replica

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

var mentionedPath = regexp.MustCompile(`"([^"]*\.\.[^"]*)"|([^\s"':]*\.\./[^\s"':;]+)`)

// ExplainUncopied returns a line of advice if a message names a path that exists beside the original module but not beside its copy in dir.
func ExplainUncopied(dir, original, message string) string {
	for _, match := range mentionedPath.FindAllStringSubmatch(message, -1) {
		relative := filepath.Clean(strings.TrimPrefix(cmp.Or(match[1], match[2]), dir+"/"))
		_, here := os.Stat(filepath.Join(dir, relative))
		if _, there := os.Stat(filepath.Join(original, relative)); there == nil && here != nil {
			return "\n" + relative + " exists, but is not in the sandbox's copy, because its path is known only at run time. Name it with " + setting.Include + "."
		}
	}
	return ""
}
