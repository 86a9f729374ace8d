package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/planned"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// This file makes a module behave in the copy as it does in the checkout.

// followed is the last module whose variables' paths were copied.
type followed struct {
	Module
	pathsKnown bool
}

// finishCopy does what needs the installed modules.
func (s *Sandbox) finishCopy(ctx context.Context, m Module, tofu bool) error {
	err := errors.Join(s.copy.SkipProvisioners(s.tree, tofu, s.skipsProvisioners), s.copy.DetachProvisioners(s.tree, tofu))
	if onDisk := m.Place == m.Tree.Dir; onDisk {
		err = errors.Join(err, s.copy.AddGit(ctx, s.tree, m.Tree.Dir))
	}
	return errors.Join(err, s.supplement(s.tree, m))
}

// FollowVariables adds to the initialized copy the paths that m's variables lead to, if those have changed.
func (s *Sandbox) FollowVariables(m Module) error {
	if bytes.Equal(s.followed.Stored, m.Stored) && bytes.Equal(s.followed.Ephemeral, m.Ephemeral) {
		return nil
	}
	return s.supplement(s.tree, m)
}

func (s *Sandbox) supplement(tree *source.Tree, m Module) error {
	_, known, err := s.follow(tree, m, nil)
	if err == nil {
		s.followed = followed{m, known}
	}
	return err
}

// KnowsPaths reports whether the module reads no path that only a plan or an apply can tell.
func (s *Sandbox) KnowsPaths() bool { return s.followed.pathsKnown }

// FollowPlan adds to the copy the paths that are known only from a plan. If there were any, Terraform may have
// found nothing where the checkout has a file, so the plan must be made again.
func (s *Sandbox) FollowPlan(plan *tfplan.Plan) (again bool, _ error) {
	if s.KnowsPaths() {
		return false, nil
	}
	added, _, err := s.follow(s.tree, s.followed.Module, planned.Attributes(plan, true))
	return len(added) > 0, err
}

// followState fails if an apply has read a path that it alone could know, and that the copy lacked.
func (s *Sandbox) followState() error {
	if s.KnowsPaths() {
		return nil
	}
	state, err := s.entry.State()
	if err != nil {
		return err
	}
	values := state.Values()
	added, _, err := s.follow(s.tree, s.followed.Module, func(address string) map[string]json.RawMessage { return values[address] })
	if err != nil || len(added) == 0 {
		return err
	}
	s.entry.Record.Copied = s.copied
	missing, _ := filepath.Rel(s.copy.Dir, filepath.Join(s.copy.Top, added[0]))
	return errors.Join(s.entry.Save(), fmt.Errorf("the apply may differ from one in the checkout: %s was not in the sandbox's copy, "+
		"because its path was known only during the apply; name it with %s", missing, setting.Include))
}

// follow copies the paths that the modules read, given m's variables and the attributes of objects, which may be nil.
// It returns the files that it added, and whether every path was known.
func (s *Sandbox) follow(tree *source.Tree, m Module, attributesOf func(string) map[string]json.RawMessage) (all []string, known bool, _ error) {
	own, err := home.Dir("")
	if err != nil {
		return nil, false, err
	}
	evaluator := eval.New(tree)
	if attributesOf != nil {
		evaluator.Objects = eval.ObjectsFrom(attributesOf)
	}
	for { // a file that was added may hold the path of another
		added, known, err := s.copy.Supplement(evaluator.Root(eval.Files(m.Stored, m.Ephemeral)), m.Tree.Dir, own, attributesOf != nil)
		if err != nil {
			return nil, false, fmt.Errorf("copy the paths that the module reads: %w", err)
		}
		if all, s.copied = append(all, added...), append(s.copied, added...); len(added) == 0 {
			return all, known, nil
		}
	}
}
