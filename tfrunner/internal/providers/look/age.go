package look

import (
	"regexp"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

// maxSkew is how far a cloud's clock may be behind this machine's. AWS refuses calls beyond it.
const maxSkew = 15 * time.Minute

var creationTime = regexp.MustCompile(`^(creat(e|ed|ion)_(time|timestamp|date|at|on)|(date|time)_created)$`)

// MadeBefore returns when an object was made, if its state shows that to be before a time. The target is that state.
func (t *Target) MadeBefore(start time.Time) (made time.Time, before bool) {
	for _, name := range t.fields(func(name string, f *schema.Field) bool { return !isArgument(f) && creationTime.MatchString(name) }) {
		// A provider gives the year 1 or 1970 for a time that it was not told.
		if made, err := time.Parse(time.RFC3339, t.word(name)); err == nil && made.Year() > 1970 && made.Before(start.Add(-maxSkew)) {
			return made, true
		}
	}
	return made, false
}
