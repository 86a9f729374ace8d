package expect

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// CreateBeforeDestroy checks that every instance that matches pattern gets its new object
// first when it is replaced. If the plan replaces it, the planned order decides. Otherwise
// its block must set create_before_destroy, which only the sources can tell.
func CreateBeforeDestroy(pattern string) tfplan.Check {
	return eachLifecycle(widened(pattern), func(c *tfplan.Change, rules tfplan.Lifecycle, err error) error {
		switch {
		case c.Action == tfplan.Replace && c.CreateBeforeDestroy:
			return nil
		case c.Action == tfplan.Replace:
			return errors.New("is destroyed before it is created again, want create_before_destroy")
		case err == nil && !rules.CreateBeforeDestroy:
			return errors.New("create_before_destroy = false, want true")
		default:
			return err
		}
	})
}

// PreventDestroy checks that the block of every instance that matches pattern sets
// prevent_destroy. It needs the sources.
func PreventDestroy(pattern string) tfplan.Check {
	return eachLifecycle(widened(pattern), func(_ *tfplan.Change, rules tfplan.Lifecycle, err error) error {
		if err == nil && !rules.PreventDestroy {
			return errors.New("prevent_destroy = false, want true")
		}
		return err
	})
}

// IgnoreChanges checks that the block of every instance that matches pattern ignores changes
// at path: its ignore_changes is "all", or lists the path or one that holds it. It needs the sources.
func IgnoreChanges(pattern, path string) tfplan.Check {
	want, err := tfaddr.ParsePath(path)
	if err != nil {
		return failing(err)
	}
	return eachLifecycle(pattern, func(_ *tfplan.Change, rules tfplan.Lifecycle, err error) error {
		if err != nil || rules.Ignores(want) {
			return err
		}
		listed := make([]string, len(rules.IgnoreChanges))
		for i, ignored := range rules.IgnoreChanges {
			listed[i] = ignored.String()
		}
		return fmt.Errorf("ignore_changes = [%s], want it to cover %s", strings.Join(listed, ", "), cmp.Or(path, "everything"))
	})
}

// widened returns a pattern as [parseGuard] reads it, or a malformed one as it is.
func widened(pattern string) string {
	parsed, _ := parseGuard(pattern)
	return cmp.Or(parsed.String(), pattern)
}

// eachLifecycle is [Each] with the instance's rules, or the reason why they are not known.
func eachLifecycle(pattern string, check func(*tfplan.Change, tfplan.Lifecycle, error) error) tfplan.Check {
	return guarded(func(p *tfplan.Plan) error {
		if _, err := p.Graph(); err != nil { // say it once, not for each instance
			return err
		}
		return Each(pattern, func(c *tfplan.Change) error {
			rules, err := p.Lifecycle(c.Address)
			return check(c, rules, err)
		})(p)
	})
}
