package tfrepo_test

import (
	"context"
	"errors"
	"log"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// This does what `tfrunner run live/... -mock all -changed origin/main` does.
func Example() {
	ctx, cfg := context.Background(), tfrunner.Config{Mocks: []tfrunner.Mock{{Provider: tfrunner.AllProviders}}}
	changes, err := tfrepo.ChangedSince(ctx, ".", "origin/main")
	if err != nil {
		log.Fatal(err)
	}
	dirs, err := tfrepo.Roots("live/...")
	if err != nil {
		log.Fatal(err)
	}
	tree, err := tfrepo.Open(ctx, cfg, dirs, false)
	if err != nil {
		log.Fatal(err)
	}
	defer tree.Close()

	affected := changes.Affected(cfg, tree.Dirs)
	tfrepo.Each(tree.Dirs, 4, func(turn *tfrepo.Turn) {
		if affected[turn.Path] && turn.Skip == "" {
			log.Println(turn.Path, exercise(ctx, turn, cfg))
		}
	})
}

func exercise(ctx context.Context, turn *tfrepo.Turn, cfg tfrunner.Config) error {
	if turn.Err != nil {
		return turn.Err
	}
	r, err := tfrunner.Sandbox(ctx, turn.Config(cfg))
	if err != nil {
		return err
	}
	applied, err := tfrepo.Lifecycle{}.Run(ctx, r)
	if applied {
		turn.Lend(r)
	}
	return errors.Join(err, r.Close())
}
