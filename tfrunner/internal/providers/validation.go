package providers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// maxVerdicts is how many valid provider configurations are kept on disk for one binary.
const maxVerdicts = 256

// A validator answers the validation that Terraform asks of a provider before configuring it.
// That depends on the binary, the environment and the request, and is asked many times over.
//
// Errors are never remembered. Warnings are, but only in memory, since they may quote secrets.
// All that goes to disk is the digest of a provider configuration that drew no remark. Resources
// need no such entry, because planning them takes a process anyway.
type validator struct {
	pool        *pool
	environment string // its digest
	verdicts    diskCache

	answers sync.Map // by digest: a func() (wire.Message, error)
}

func (v *validator) validate(ctx context.Context, method wire.Method, request wire.Message) (wire.Message, error) {
	key := fmt.Sprintf("%x", sha256.Sum256(append([]byte(v.environment+string(method)+"\n"), request...)))
	answer, _ := v.answers.LoadOrStore(key, sync.OnceValues(func() (wire.Message, error) {
		response, err := v.ask(ctx, key, method, request)
		request = nil
		if err != nil || response.Err(method.Diagnostics()) != nil {
			v.answers.Delete(key)
		}
		return response, err
	}))
	return answer.(func() (wire.Message, error))()
}

func (v *validator) ask(ctx context.Context, key string, method wire.Method, request wire.Message) (wire.Message, error) {
	if method != wire.ValidateProvider {
		return v.pool.spare().call(ctx, method, request)
	}
	if _, valid := v.verdicts.get(key); valid {
		return nil, nil
	}
	response, err := v.pool.spare().call(ctx, method, request)
	// Protocol 5 sends the configuration back as well, which Terraform does not use.
	response = response.Filter(func(f wire.Field) bool { return f.Number == method.Diagnostics() })
	if err == nil && len(response) == 0 {
		v.verdicts.put(key, nil)
	}
	return response, err
}
