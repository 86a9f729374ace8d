package tfcover

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
)

// WriteLCOV writes the report as an LCOV tracefile. The first line of each block, variable and validation is
// a line of code, so line coverage is [Total]. Planned, Applied and Checked are the branches of a block's line.
func (r *Report) WriteLCOV(w io.Writer) error {
	var text strings.Builder
	for file := range runs(r.Items, byFile) {
		fmt.Fprintf(&text, "TN:\nSF:%s\n", console.Line(filepath.ToSlash(file[0].File)))
		var lines, branches Share
		for line := range runs(file, byLine) {
			hits := line[0].Hits // a line that holds several parts, as in JSON, is covered if all are
			for _, item := range line {
				if Total.includes(item.Measure) {
					hits = min(hits, item.Hits)
				}
			}
			// lcov wants a branch taken on a line that was reached, and none on a line that was not.
			for i, item := range line {
				if item.Measure != Planned && Total.includes(item.Measure) {
					continue
				}
				taken := "-"
				if branches.All++; hits > 0 {
					taken = strconv.Itoa(item.Hits)
					branches.Covered += min(item.Hits, 1)
				}
				fmt.Fprintf(&text, "BRDA:%d,0,%d,%s\n", item.Line, i, taken)
			}
			fmt.Fprintf(&text, "DA:%d,%d\n", line[0].Line, hits)
			lines = Share{lines.Covered + min(hits, 1), lines.All + 1}
		}
		fmt.Fprintf(&text, "BRF:%d\nBRH:%d\nLF:%d\nLH:%d\nend_of_record\n", branches.All, branches.Covered, lines.All, lines.Covered)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
