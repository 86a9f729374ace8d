// Package account decides whether a later process reaches the account that a sandbox was made in.
// Under another account, a destroy would delete that account's objects of the same names, and leave ours.
package account

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
)

// An Account is a fingerprint of all that chooses whose objects a sandbox's providers see. It holds no secret.
type Account struct {
	Salt string `json:"salt,omitempty"`
	// Digests holds, for each provider's address, the salted digest of each setting by its name.
	Digests map[string]map[string]string `json:"digests,omitempty"`

	// A record of format 1 has these two instead, and says nothing of credentials.
	Prefixes  []string          `json:"prefixes,omitempty"`
	Selectors map[string]string `json:"selectors,omitempty"`
}

// A Setup is what providers are configured from.
type Setup struct {
	Providers []string          // the addresses of those that are neither mocked nor served
	Env       map[string]string // Terraform's whole environment
	Module    *eval.Scope       // for its provider blocks; may be nil

	// SameRun is for the teardown of the run that applied. Only a file can have changed, and most often
	// it holds a renewed token, so a provider that finds all its objects need not prove whose they are.
	SameRun bool
	// Override names the option that skips the check, for its error.
	Override string
	// Generated reports whether a file is one that the sandbox's own apply writes. It may be nil.
	Generated func(path string) bool
}

// Take returns the fingerprint of a setup.
func Take(s Setup) Account {
	a := Account{Salt: rand.Text(), Digests: map[string]map[string]string{}}
	for _, provider := range s.Providers {
		a.Digests[provider] = a.digests(s.settings(provider))
	}
	return a
}

func (a Account) digests(settings map[string]string) map[string]string {
	digests := map[string]string{}
	for name, value := range settings {
		mac := hmac.New(sha256.New, []byte(a.Salt))
		mac.Write([]byte(value))
		digests[name] = hex.EncodeToString(mac.Sum(nil)[:16])
	}
	return digests
}

// A change is a setting that is not as it was.
type change struct {
	name, how string
}

func (c change) String() string { return c.name + " " + c.how }

// changes returns how a provider's settings differ from those that it had.
func (a Account) changes(s Setup, provider string) []change {
	if a.Salt == "" {
		return a.format1Changes(s, provider)
	}
	return compare(a.Digests[provider], a.digests(s.settings(provider)))
}

func compare(then, now map[string]string) (changes []change) {
	all := maps.Clone(now)
	maps.Copy(all, then)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch {
		case then[name] == now[name]:
		case then[name] == "":
			changes = append(changes, change{name, "was not set"})
		case now[name] == "":
			changes = append(changes, change{name, "was set"})
		default:
			changes = append(changes, change{name, "had another value"})
		}
	}
	return changes
}

// Unchanged reports whether every setting is as it was, so that Check has nothing to ask.
func (a Account) Unchanged(s Setup) bool {
	return !slices.ContainsFunc(s.Providers, func(provider string) bool { return a.changes(s, provider) != nil })
}

// Check fails unless s reaches the account of each of the objects: either the settings of its provider are
// as they were, or that provider shows the account to be the same. For that, and only if it must, Check calls
// reread, which returns the objects as their providers see them now and changes nothing.
func (a Account) Check(s Setup, objects []Object, reread func() ([]Object, error)) error {
	changed := map[string][]change{}
	for _, provider := range s.Providers {
		if slices.ContainsFunc(objects, func(o Object) bool { return o.Provider == provider }) {
			if changes := a.changes(s, provider); changes != nil {
				changed[provider] = changes
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	now, unreadable := reread()
	for _, provider := range slices.Sorted(maps.Keys(changed)) {
		err := unreadable
		if err == nil {
			moved := slices.ContainsFunc(changed[provider], func(c change) bool { return choosesPlace(c.name) })
			err = sameAccount(provider, objects, now, moved)
		}
		if err != nil && (!s.SameRun || !errors.Is(err, errNameless)) {
			return refusal(changed[provider], err, s.Override)
		}
	}
	return nil
}

func refusal(changes []change, reason error, override string) error {
	var texts []string
	for _, c := range changes {
		texts = append(texts, c.String())
	}
	return fmt.Errorf("it may have been made under another account (%s), so nothing was changed. "+
		"Its provider does not show the same account: %w. "+
		"Try again with the settings that it had or, if you know the account to be the same, with %s", strings.Join(texts, ", "), reason, override)
}
