package install

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"
)

const oldest = "1.5.0"

func supported(v *version.Version) bool {
	return !v.Core().LessThan(version.Must(version.NewVersion(oldest)))
}

// A wish is the parsed form of [Options.Version] and [Options.Constraint].
type wish struct {
	exact  *version.Version
	limits version.Constraints
}

func parseWish(o Options) (w wish, err error) {
	if o.Constraint != "" {
		if w.limits, err = version.NewConstraint(o.Constraint); err != nil {
			return w, fmt.Errorf("required version: %w", err)
		}
	}
	if o.Version == "" {
		return w, nil
	}
	switch w.exact, err = version.NewSemver(o.Version); {
	case err != nil || strings.Count(o.Version, ".") < 2: // 1.9 would mean 1.9.0, not the newest 1.9
		return w, fmt.Errorf("%q is not a version; write all three numbers, such as 1.9.8", o.Version)
	case !supported(w.exact):
		return w, fmt.Errorf("version %s is too old; tfrunner needs %s or later", w.exact, oldest)
	case !w.limits.Check(w.exact.Core()):
		return w, fmt.Errorf("version %s does not fit the required version %s", w.exact, w.limits)
	}
	return w, nil
}

func (w wish) isExactly(b Binary) bool { return !b.OpenTofu && b.Version.Equal(w.exact) }

// fits ignores a pre-release label, as Terraform does when it checks required_version.
func (w wish) fits(b Binary) bool {
	if w.exact != nil {
		return w.isExactly(b)
	}
	return supported(b.Version) && w.limits.Check(b.Version.Core())
}

// newest returns the best release, or nil. A pre-release has to be asked for by name.
func (w wish) newest(releases []*version.Version) (best *version.Version) {
	for _, v := range releases {
		eligible := w.fits(Binary{Version: v}) && (w.exact != nil || v.Prerelease() == "")
		if eligible && (best == nil || v.GreaterThan(best)) {
			best = v
		}
	}
	return best
}

func (w wish) String() string {
	if w.exact != nil {
		return w.exact.String()
	}
	return cmp.Or(w.limits.String(), ">= "+oldest)
}
