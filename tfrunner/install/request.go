package install

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"
)

const oldest = "1.5.0"

func supported(v *version.Version) bool {
	return !v.Core().LessThan(version.Must(version.NewVersion(oldest)))
}

// A versionRequest is the parsed form of the versions in [Options].
type versionRequest struct {
	exact         *version.Version
	limits        version.Constraints
	tofuLimits    version.Constraints
	newTofuLimits version.Constraints
	onlyTofu      bool
}

func parseRequest(o Options) (r versionRequest, err error) {
	r.onlyTofu = o.OpenTofu
	for limits, text := range map[*version.Constraints]string{
		&r.limits: o.Constraint, &r.tofuLimits: cmp.Or(o.TofuConstraint, o.Constraint),
		&r.newTofuLimits: cmp.Or(o.NewTofuConstraint, o.TofuConstraint, o.Constraint),
	} {
		if text == "" {
			continue
		}
		if *limits, err = version.NewConstraint(text); err != nil {
			return r, fmt.Errorf("required version: %w", err)
		}
	}
	if o.Version == "" {
		return r, nil
	}
	switch r.exact, err = version.NewSemver(o.Version); {
	case err != nil || strings.Count(o.Version, ".") < 2: // 1.9 would mean 1.9.0, not the newest 1.9
		return r, fmt.Errorf("%q is not a version; write all three numbers, such as 1.9.8", o.Version)
	case o.OpenTofu:
		return r, errors.New("an exact version is one of Terraform, and cannot be asked of OpenTofu")
	case !supported(r.exact):
		return r, fmt.Errorf("version %s is too old; tfrunner needs %s or later", r.exact, oldest)
	case !r.limits.Check(r.exact.Core()):
		return r, fmt.Errorf("version %s does not fit the required version %s", r.exact, r.limits)
	}
	return r, nil
}

func (r versionRequest) isExactly(b Binary) bool { return !b.OpenTofu && b.Version.Equal(r.exact) }

// fits ignores a pre-release label, as Terraform does when it checks required_version.
func (r versionRequest) fits(b Binary) bool {
	if r.exact != nil {
		return r.isExactly(b)
	}
	if b.OpenTofu && !b.Version.Core().LessThan(version.Must(version.NewVersion("1.12"))) {
		return r.newTofuLimits.Check(b.Version.Core())
	} else if b.OpenTofu {
		return supported(b.Version) && r.tofuLimits.Check(b.Version.Core())
	}
	return !r.onlyTofu && supported(b.Version) && r.limits.Check(b.Version.Core())
}

// newest returns the best release, or nil. A pre-release has to be asked for by name.
func (r versionRequest) newest(releases []*version.Version) (best *version.Version) {
	for _, v := range releases {
		eligible := r.fits(Binary{Version: v}) && (r.exact != nil || v.Prerelease() == "")
		if eligible && (best == nil || v.GreaterThan(best)) {
			best = v
		}
	}
	return best
}

func (r versionRequest) String() string {
	if r.exact != nil {
		return r.exact.String()
	}
	return cmp.Or(r.limits.String(), ">= "+oldest)
}
