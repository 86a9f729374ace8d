// Package account decides whether a later process reaches the account that a sandbox was made in.
// Under another account, a destroy would delete that account's objects of the same names, and leave ours.
package account

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
)

// An Account is a fingerprint of all that chooses whose objects a sandbox's providers see. It holds no secret.
type Account struct {
	Salt string `json:"salt,omitempty"`
	// Digests holds, for each provider's address, the salted digest of each setting by its name.
	Digests map[string]map[string]string `json:"digests,omitempty"`
	// Environment holds the salted digest of every variable, since any may be one that chooses the account.
	// It is nil in a record that an earlier release wrote.
	Environment map[string]string `json:"environment,omitzero"`

	// A record of format 1 has these two instead, and says nothing of credentials.
	Prefixes  []string          `json:"prefixes,omitempty"`
	Selectors map[string]string `json:"selectors,omitempty"`
}

// A Setup is what providers are configured from.
type Setup struct {
	Providers []string          // the addresses of those that are neither mocked nor served
	Programs  map[string]string // the paths of their executables, by address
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
	if slices.ContainsFunc(s.Providers, hasAccount) {
		a.Environment = a.digests(s.variables())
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
	unlisted  bool // it is a variable of the provider's whose name does not tell what it is for
}

func (c change) String() string { return c.name + " " + c.how }

// mayMove reports whether the setting may say where to look within an account, or on which server.
func (c change) mayMove() bool {
	return c.unlisted || place.MatchString(c.name) && !isCredential(c.name)
}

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
			changes = append(changes, change{name: name, how: "was not set"})
		case now[name] == "":
			changes = append(changes, change{name: name, how: "was set"})
		default:
			changes = append(changes, change{name: name, how: "had another value"})
		}
	}
	return changes
}

// InQuestion returns the providers that [Account.Check] has to ask. A later process asks all that have an account,
// since the same settings may lead to another, as an instance role does.
func (a Account) InQuestion(s Setup) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(s.Providers)), func(provider string) bool {
		return !hasAccount(provider) || s.SameRun && a.changes(s, provider) == nil
	})
}

// Check fails unless s reaches the place of each of the objects. The more of a provider's surroundings has changed, the more
// it must show. For that, and only if it must, Check calls reread, which changes nothing. That returns what it has seen even if it fails.
func (a Account) Check(s Setup, objects []Object, reread func() (Sight, error)) error {
	reread = sync.OnceValues(reread)
	for _, provider := range a.InQuestion(s) {
		own := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o.Provider != provider })
		if len(own) == 0 {
			continue
		}
		now, unread := reread()
		shown := weigh(own, now)
		if unread == nil && shown.prove(true) == nil {
			continue
		}
		changes, doubts := a.differences(s, provider)
		err := shown.refute()
		switch {
		case changes != nil:
			err = cmp.Or(unread, err, shown.prove(slices.ContainsFunc(changes, change.mayMove)))
		case doubts != nil:
			err, changes = cmp.Or(err, unread, shown.support()), doubts
		}
		if err != nil && (!s.SameRun || !errors.Is(err, errNameless)) {
			return refusal(changes, err, s.Override)
		}
	}
	return nil
}

func refusal(changes []change, reason error, override string) error {
	var texts []string
	for _, c := range changes {
		texts = append(texts, c.String())
	}
	if texts == nil {
		texts = []string{"its settings are the same, but may lead elsewhere now"}
	}
	return fmt.Errorf("it may have been made under another account (%s), so nothing was changed. "+
		"Its provider does not show the same account: %w. "+
		"Try again with the settings that it had or, if you know the account to be the same, with %s", strings.Join(texts, ", "), reason, override)
}
