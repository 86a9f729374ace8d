// Package target finds the account, project or cluster that a plan's changes land in, and tells later whether
// another environment leads to the same. A state cannot tell that while it is empty.
package target

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Fact is a target, with a digest of its name as it was before masking. Saved plans hold it, so its form must stay readable.
type Fact struct {
	tfplan.Target
	Digest string `json:"digest"`
}

// The kinds of fact that are not always to be had.
const (
	account   = "account" // which a provider is asked for
	authority = "certificate authority"
)

// An Ask configures a provider, and reads a data source that takes no arguments.
type Ask func(ctx context.Context, address string, config cty.Value, dataSource string) (cty.Value, error)

// A Setup is what providers are configured from.
type Setup struct {
	Root *eval.Scope
	Env  map[string]string
	Tofu bool
	Ask  Ask
}

// Find returns the facts about each provider configuration that has a change in plan. The error is why a provider could
// not say more, and the facts hold all the same.
func Find(ctx context.Context, s Setup, plan *tfplan.Plan) ([]Fact, error) {
	configs := s.configurations(append(plan.Changes(), plan.Invocations()...))
	labels := slices.Sorted(maps.Keys(configs))
	found, errs := make([][]Fact, len(labels)), make([]error, len(labels))
	var asking errgroup.Group
	asking.SetLimit(4)
	for i, label := range labels {
		asking.Go(func() error {
			c := configs[label]
			names := c.settings()
			if path.Base(c.address) == "aws" {
				errs[i] = c.askAWS(ctx, s.Ask, names)
			}
			for _, kind := range slices.Sorted(maps.Keys(names)) {
				if name := names[kind]; name != "" {
					fact := Fact{tfplan.Target{Provider: label, Kind: kind, Name: plan.Mask(name)}, fmt.Sprintf("%.12x", sha256.Sum256([]byte(name)))}
					found[i] = append(found[i], fact)
				}
			}
			return nil
		})
	}
	_ = asking.Wait() // each has kept its error
	return slices.Concat(found...), errors.Join(errs...)
}

// Shown returns the facts that mean something to a reviewer.
func Shown(facts []Fact) (targets []tfplan.Target) {
	for _, f := range facts {
		if f.Kind != authority {
			targets = append(targets, f.Target)
		}
	}
	return targets
}

// Compare fails unless the facts now are those that a plan was saved with.
func Compare(then, now []Fact) (err error) {
	type key struct{ provider, kind string }
	index := func(facts []Fact) map[key]Fact {
		byKey := map[key]Fact{}
		for _, f := range facts {
			byKey[key{f.Provider, f.Kind}] = f
		}
		return byKey
	}
	was, is, told := index(then), index(now), map[key]bool{}
	for _, f := range slices.Concat(then, now) {
		k := key{f.Provider, f.Kind}
		a, b := was[k], is[k]
		if a.Digest == b.Digest || told[k] || f.Kind == account && a.Digest == "" || f.Kind == authority && min(a.Digest, b.Digest) == "" {
			continue
		}
		told[k] = true
		err = errors.Join(err, fmt.Errorf("it was made for another target: the %s of provider %s was %s, and here it is %s",
			f.Kind, f.Provider, cmp.Or(a.Name, "not set"), cmp.Or(b.Name, "not known")))
	}
	return err
}
