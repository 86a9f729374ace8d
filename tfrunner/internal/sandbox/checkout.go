package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// This file makes a module behave in the copy as it does in the checkout.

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
	own, err := home.Dir("")
	if err != nil {
		return err
	}
	for { // a file that was added may hold the path of another
		added, err := s.copy.Supplement(eval.Root(tree, m.Stored, m.Ephemeral), m.Tree.Dir, own)
		if err != nil {
			return fmt.Errorf("copy the paths that variables name: %w", err)
		}
		if s.copied = append(s.copied, added...); len(added) == 0 {
			s.followed = m
			return nil
		}
	}
}
