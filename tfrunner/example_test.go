package tfrunner_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func ExampleSandbox() {
	preview := func(ctx context.Context) (err error) {
		r, err := tfrunner.Sandbox(ctx, tfrunner.Config{
			Dir:  "testdata/greeting",
			Vars: []tfvars.Source{tfvars.Values{"name": "sandbox"}},
		})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.Close()) }() // destroys

		plan, err := r.Plan(ctx)
		if err != nil {
			return err
		}
		if err := plan.Check(expect.NoDestroy()); err != nil {
			return err
		}
		outputs, err := r.Apply(ctx, plan)
		fmt.Println(outputs["greeting"])
		return err
	}
	if err := preview(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output: "hello, sandbox"
}

// One job plans, and after a review another applies exactly that plan.
func ExampleRunner_LoadPlan() {
	dir := checkout()
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "release.tfplan")

	digest, err := planJob(context.Background(), dir, file)
	if err == nil {
		err = applyJob(context.Background(), dir, file, digest)
	}
	fmt.Println(err)
	// Output: <nil>
}

func planJob(ctx context.Context, dir, file string) (digest string, err error) {
	r, err := tfrunner.Open(ctx, tfrunner.Config{
		Dir:         dir,
		Workspace:   "prod",
		LockTimeout: 5 * time.Minute,
		Vars:        []tfvars.Source{tfvars.Values{"name": "release"}},
	})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, r.Close()) }()

	plan, err := r.Plan(ctx)
	if err != nil {
		return "", err
	}
	if err := plan.Check(expect.NoDestroy()); err != nil {
		return "", err
	}
	return r.SavePlan(ctx, plan, file)
}

func applyJob(ctx context.Context, dir, file, digest string) (err error) {
	r, err := tfrunner.Open(ctx, tfrunner.Config{Dir: dir, Workspace: "prod"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()

	plan, err := r.LoadPlan(ctx, file, digest)
	if err != nil {
		return err
	}
	_, err = r.Apply(ctx, plan)
	return err
}

func ExampleRetry() {
	ctx := context.Background()
	r, err := tfrunner.Sandbox(ctx, tfrunner.Config{
		Dir: "testdata/greeting",
		Retry: tfrunner.Retry{
			Attempts:  5,
			Transient: func(e *tfrunner.Error) bool { return strings.Contains(e.Error(), "Throttling") },
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := r.Deploy(ctx, expect.NoDestroy()) // each try is planned and checked anew
	fmt.Println(outputs["greeting"], errors.Join(err, r.Close()))
	// Output: "hello, world" <nil>
}

func checkout() string {
	dir, err := os.MkdirTemp("", "checkout")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata/greeting"))
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}
