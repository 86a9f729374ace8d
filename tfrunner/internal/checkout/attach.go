package checkout

import (
	"context"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/checkout/schemacache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
)

// attach readies tf for a command that only reads, on the schema cache. The caller must call detach after it.
func (c *Checkout) attach(ctx context.Context, tf engine.Terraform, usage func() *providers.Usage) (_ engine.Terraform, detach func()) {
	if c.options.Plain {
		return tf, func() {}
	}
	tf, attachment := schemacache.Attach(ctx, tf, c.dataDir(), c.scratch, usage)
	outer := c.attached // a failed plan reads the state, for its secrets
	c.attached = attachment
	return tf, func() {
		c.attached = outer
		_ = attachment.Close() // at worst an empty directory is left
	}
}

// AttachForPlan readies tf for a plan, its show and the schemas of its types. The caller must call detach after them.
func (c *Checkout) AttachForPlan(ctx context.Context, tf engine.Terraform) (_ engine.Terraform, detach func()) {
	if Hosted(c.root) { // whose runs may need no provider here
		return tf, func() {}
	}
	return c.attach(ctx, tf, func() *providers.Usage {
		usage := providers.UsageOf(c.tree, tf.Tofu)
		// If another run adds a type before the plan has the lock, Terraform fails for want of its schema.
		state := c.pulled
		if c.pulled = nil; state == nil {
			now, err := c.State(ctx, tf)
			if err != nil {
				return nil
			}
			state = &now
		}
		if usage == nil {
			return nil
		}
		for _, name := range state.Types() {
			usage.Names[name] = true
		}
		return usage
	})
}

// AttachForShow readies tf to show a saved plan. The caller must call detach after that.
func (c *Checkout) AttachForShow(ctx context.Context, tf engine.Terraform, saved []byte) (_ engine.Terraform, detach func()) {
	return c.attach(ctx, tf, func() *providers.Usage { return schemacache.TypesIn(saved) })
}
