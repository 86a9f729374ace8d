package checkout

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// chooseWorkspace fixes the workspace now, so that nothing which happens in the directory can change it.
func (c *Checkout) chooseWorkspace() error {
	asked, inherited := c.options.Workspace, c.env["TF_WORKSPACE"]
	if asked != "" && inherited != "" && asked != inherited {
		return fmt.Errorf("the workspace is %q by %s, but %q by TF_WORKSPACE; set only one", asked, setting.Workspace, inherited)
	}
	if name := cmp.Or(asked, inherited, c.selectedWorkspace()); name != "" {
		c.env["TF_WORKSPACE"] = name
	}
	return nil
}

// selectedWorkspace returns the workspace that the user or the init of a cloud block selected, or "" if neither has.
func (c *Checkout) selectedWorkspace() string {
	selected, _ := os.ReadFile(filepath.Join(c.dataDir(), "environment"))
	return strings.TrimSpace(string(selected))
}

var listedWorkspace = regexp.MustCompile(`(?m)^[* ] (\S+)\r?$`)

// checkWorkspace fails if the workspace is new and is named almost as another. It must come before
// any command that reads the state, which would create the workspace.
func (c *Checkout) checkWorkspace(ctx context.Context, tf engine.Terraform) error {
	name := cmp.Or(c.env["TF_WORKSPACE"], "default")
	if name == "default" || Hosted(c.root) || c.workspaceChecked { // the init of a hosted one has asked for it by name
		return nil
	}
	args := []string{"workspace", "list"}
	if tf.Tofu { // whose backend may have variables
		args = tf.WithVars(args...)
	}
	tf, detach := c.attach(ctx, tf.WithEnv(map[string]string{"TF_WORKSPACE": "default"}), schemacache.NoTypes)
	defer detach()
	listing, err := tf.Capture(ctx, args...)
	if err != nil {
		c.options.Warn("init", fmt.Sprintf("Cannot tell whether the workspace %q exists", name), "The backend does not list its workspaces.")
		return engine.ContextError(ctx)
	}
	var existing []string
	for _, match := range listedWorkspace.FindAllSubmatch(listing, -1) {
		existing = append(existing, string(match[1]))
	}
	if !slices.Contains(existing, name) {
		if i := slices.IndexFunc(existing, func(other string) bool { return misspells(name, other) }); i >= 0 {
			return fmt.Errorf("there is no workspace %q; did you mean %q? To have both, first run: terraform workspace new %[1]s", name, existing[i])
		}
		c.options.Warn("init", fmt.Sprintf("The workspace %q is new", name), "")
	}
	c.workspaceChecked = true
	return nil
}

// misspells reports whether two names differ only in case, in separators, or by one slip of the hand. Names that
// belong to a series do not count: those that differ in a number, or in a short part such as the "a" of "dev-a".
func misspells(a, b string) bool {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	x, y := strings.FieldsFunc(strings.ToLower(a), isSeparator), strings.FieldsFunc(strings.ToLower(b), isSeparator)
	if strings.Join(x, "") == strings.Join(y, "") {
		return !strings.ContainsAny(a, "0123456789") || slices.Equal(x, y) // 1-12 is not 11-2
	}
	slips := 0
	for i := range min(len(x), len(y)) {
		if x[i] == y[i] {
			continue
		}
		distance := levenshtein.Distance(x[i], y[i], nil)
		swapped := distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(x[i]))), slices.Sorted(slices.Values([]rune(y[i]))))
		if slips++; distance > 1 && !swapped || max(len(x[i]), len(y[i])) < 4 || strings.ContainsAny(x[i]+y[i], "0123456789") {
			return false
		}
	}
	return slips == 1 && len(x) == len(y)
}
